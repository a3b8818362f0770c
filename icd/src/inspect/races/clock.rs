//! Vector clocks that share their structure. Thousands of workgroups may pass one through a counter, each adding
//! a few entries, so joining two must cost no more than their difference.

use std::sync::Arc;

/// A trie on the bits of the keys, from the lowest up.
enum Node {
    Leaf { key: u64, time: u32 },
    Branch([Clock; 2]),
}

/// A time for each key, which is zero unless it was raised.
#[derive(Clone, Default)]
pub struct Clock(Option<Arc<Node>>);

impl Clock {
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn time(&self, wanted: u64) -> u32 {
        let (mut clock, mut bits) = (self, wanted);
        loop {
            match clock.0.as_deref() {
                Some(Node::Branch(halves)) => (clock, bits) = (&halves[bits as usize & 1], bits >> 1),
                Some(&Node::Leaf { key, time }) if key == wanted => return time,
                _ => return 0,
            }
        }
    }

    pub fn raise(&mut self, key: u64, time: u32) {
        if self.time(key) < time {
            self.join(&Self(Some(Arc::new(Node::Leaf { key, time }))));
        }
    }

    /// Takes the later time for each key.
    pub fn join(&mut self, other: &Self) {
        if !other.is_empty() {
            *self = self.joined(other, 0);
        }
    }

    fn is(&self, other: &Self) -> bool {
        self.0.as_ref().map(Arc::as_ptr) == other.0.as_ref().map(Arc::as_ptr)
    }

    /// The entries whose keys have a 0 as bit `depth`, and those with a 1.
    fn halves(&self, depth: u32) -> [&Self; 2] {
        const EMPTY: &Clock = &Clock(None);
        match self.0.as_deref() {
            Some(Node::Branch(halves)) => halves.each_ref(),
            Some(Node::Leaf { key, .. }) if key >> depth & 1 == 1 => [EMPTY, self],
            _ => [self, EMPTY],
        }
    }

    fn joined(&self, other: &Self, depth: u32) -> Self {
        match (self.0.as_deref(), other.0.as_deref()) {
            (None, _) => return other.clone(),
            _ if other.is_empty() || self.is(other) => return self.clone(),
            (Some(Node::Leaf { key, time }), Some(Node::Leaf { key: other_key, time: other_time }))
                if key == other_key =>
            {
                return if time > other_time { self.clone() } else { other.clone() };
            }
            _ => {}
        }
        let (own, others) = (self.halves(depth), other.halves(depth));
        let halves = [0, 1].map(|half| own[half].joined(others[half], depth + 1));
        match [(other, others), (self, own)]
            .into_iter()
            .find(|(_, old)| halves[0].is(old[0]) && halves[1].is(old[1]))
        {
            Some((unchanged, _)) => unchanged.clone(),
            None => Self(Some(Arc::new(Node::Branch(halves)))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clocks_agree_with_plain_arrays() {
        let mut pairs = vec![(Clock::default(), [0; 40]); 5];
        for step in 0..2000u64 {
            let random = xxhash_rust::xxh3::xxh3_64(&step.to_le_bytes()) as usize;
            let (source, key, time) = (pairs[random % 5].clone(), (random >> 8) % 40, (random >> 40) as u32);
            let (clock, plain) = &mut pairs[(random >> 20) % 5];
            clock.raise((key as u64) << (key % 3 * 20), time);
            plain[key] = plain[key].max(time);
            if step % 4 == 0 {
                clock.join(&source.0);
                *plain = std::array::from_fn(|key| plain[key].max(source.1[key]));
            }
            assert_eq!(std::array::from_fn(|key| clock.time((key as u64) << (key % 3 * 20))), *plain);
        }
    }
}
