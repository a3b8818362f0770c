//! `debugPrintfEXT`.

use super::signed;

use crate::ir::Number;
use crate::runtime::kernels::{Place, Wave, lanes_of};

/// The widest field, and the most digits, that a conversion may ask for.
const MAX_FIELD: usize = 256;

/// Prints one message for each active lane. `args` are the mask and then one place for each number.
pub fn print(wave: &Wave, format: &str, numbers: &[Number], args: &[Place]) {
    for chunk in wave.chunks.clone() {
        for lane in lanes_of(wave.frame.bits(args[0], chunk)) {
            let bits = args[1..].iter().map(|&place| wave.frame.read_wide(place, chunk)[lane]);
            wave.context.resources.print(&render(format, numbers.iter().copied().zip(bits)));
        }
    }
}

/// A conversion such as `%08.3v4f`.
struct Conversion<'a> {
    flags: &'a str,
    width: usize,
    precision: Option<usize>,
    components: usize,
    letter: char,
}

fn take<'a>(text: &mut &'a str, accepts: impl Fn(char) -> bool) -> &'a str {
    let taken;
    (taken, *text) = text.split_at(text.find(|c| !accepts(c)).unwrap_or(text.len()));
    taken
}

fn take_number(text: &mut &str) -> usize {
    take(text, |c| c.is_ascii_digit()).parse().unwrap_or(0).min(MAX_FIELD)
}

impl<'a> Conversion<'a> {
    fn parse(text: &mut &'a str) -> Option<Self> {
        let flags = take(text, |c| "-+ #0".contains(c));
        let width = take_number(text);
        let precision = (!take(text, |c| c == '.').is_empty()).then(|| take_number(text));
        let components = if take(text, |c| c == 'v').is_empty() { 1 } else { take_number(text) };
        take(text, |c| c == 'l' || c == 'h');
        let letter = text.chars().next().filter(|&letter| "diouxXpaAeEfFgG".contains(letter))?;
        *text = &text[1..];
        // GLSL spells 64-bit conversions both `%lu` and `%ul`.
        *text = text.strip_prefix('l').filter(|_| letter == 'u').unwrap_or(text);
        Some(Self { flags, width, precision, components, letter })
    }

    fn render(&self, number: Number, bits: u64) -> String {
        let unsigned = if number == Number::Bool { bits & 1 } else { bits };
        let mut text = match (number, self.letter.to_ascii_lowercase()) {
            (Number::Float(_), letter) => float(f64::from_bits(bits), letter, self.precision.unwrap_or(6)),
            (Number::Int { width, .. }, 'd' | 'i') => signed(bits, width).to_string(),
            (_, 'o') => format!("{unsigned:o}"),
            (_, 'x') if !self.flags.contains('#') => format!("{unsigned:x}"),
            (_, 'x' | 'p') => format!("{unsigned:#x}"),
            _ => unsigned.to_string(),
        };
        if self.letter.is_ascii_uppercase() {
            text.make_ascii_uppercase();
        }
        if self.flags.contains('+') && !text.starts_with('-') {
            text.insert(0, '+');
        }
        let padding = self.width.saturating_sub(text.len());
        match (self.flags.contains('-'), self.flags.contains('0')) {
            (true, _) => text.push_str(&" ".repeat(padding)),
            (false, true) => text.insert_str(usize::from(text.starts_with(['-', '+'])), &"0".repeat(padding)),
            (false, false) => text.insert_str(0, &" ".repeat(padding)),
        }
        text
    }
}

fn float(value: f64, letter: char, precision: usize) -> String {
    let general = letter == 'g';
    let digits = precision.saturating_sub(usize::from(general));
    let scientific = format!("{value:.digits$e}");
    let Some((mantissa, exponent)) = scientific.split_once('e') else { return scientific.to_lowercase() };
    let exponent: i32 = exponent.parse().unwrap_or(0);
    let trim = |text: &str| match general && text.contains('.') {
        true => text.trim_end_matches('0').trim_end_matches('.').to_owned(),
        false => text.to_owned(),
    };
    match letter {
        'g' if (-4..=digits as i32).contains(&exponent) => {
            trim(&format!("{value:.*}", (digits as i32 - exponent) as usize))
        }
        'a' | 'e' | 'g' => format!("{}e{exponent:+03}", trim(mantissa)),
        _ => format!("{value:.precision$}"),
    }
}

/// Text that is not a conversion, and conversions without a value, come out as they are.
fn render(mut format: &str, mut values: impl ExactSizeIterator<Item = (Number, u64)>) -> String {
    let mut message = String::new();
    while let Some((before, after)) = format.split_once('%') {
        message.push_str(before);
        format = after;
        match Conversion::parse(&mut format).filter(|conversion| conversion.components <= values.len()) {
            Some(conversion) => {
                let components = values.by_ref().take(conversion.components);
                let texts: Vec<_> =
                    components.map(|(number, bits)| conversion.render(number, bits)).collect();
                message.push_str(&texts.join(", "));
            }
            None => {
                message.push('%');
                format = after.strip_prefix('%').unwrap_or(after);
            }
        }
    }
    message + format
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Float;

    #[test]
    fn conversions_read_as_in_c() {
        let float = |value: f64| (Number::Float(Float::F32), value.to_bits());
        let word = |value: i32| (Number::WORD, u64::from(value as u32));
        let values = [
            word(-5),
            word(-5),
            word(255),
            float(1.5),
            float(-2.0),
            float(12345.678),
            float(0.0001),
            float(1e6),
        ];
        assert_eq!(
            render("%04d %u %X 100%% (%.2v2f) %e %g %g %d %s", values.into_iter()),
            "-005 4294967291 FF 100% (1.50, -2.00) 1.234568e+04 0.0001 1e+06 %d %s"
        );
    }
}
