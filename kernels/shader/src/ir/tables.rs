//! The constant data of a program, which its code reads from [`region::TABLES`].

use rustc_hash::FxHashMap;

use super::{Builder, Op, Stability, Value, region};

#[derive(Default)]
pub(super) struct Tables {
    bytes: Vec<u8>,
    /// Where each of the compiler's own tables starts.
    starts: FxHashMap<*const u32, u32>,
}

impl Builder {
    /// Adds `bytes` to the tables, and returns where they start.
    pub fn add_table(&self, bytes: &[u8]) -> u32 {
        let all = &mut self.tables.borrow_mut().bytes;
        all.extend(bytes);
        (all.len() - bytes.len()) as u32
    }

    pub fn take_tables(&self) -> Vec<u8> {
        self.tables.take().bytes
    }

    /// The word at byte `offset` of the tables.
    pub fn table_word(&self, offset: Value) -> Value {
        let place = [self.word(region::TABLES), offset, self.boolean(true)];
        self.access(|access| Op::Load(access, Stability::Constant), 4, place, &[])
    }

    /// `table[index]`, for an index that is inside the table.
    pub fn look_up(&self, table: &'static [u32], index: Value) -> Value {
        if let Some(&word) = self.as_constant(index).and_then(|index| table.get(index as usize)) {
            return self.word(word);
        }
        let known = self.tables.borrow().starts.get(&table.as_ptr()).copied();
        let start = known.unwrap_or_else(|| self.add_table(bytemuck::cast_slice(table)));
        self.tables.borrow_mut().starts.insert(table.as_ptr(), start);
        self.table_word(self.add(self.shl(index, 2), start))
    }
}
