//! One instruction, with checked access to its operands.

use std::fmt;

use spirv::Op;

use crate::{Result, invalid, unsupported};

/// One instruction. Operand 0 is the word after the opcode, so it is the result type where there is one.
#[derive(Clone, Copy, Debug)]
pub struct Instruction<'a> {
    /// The opcode.
    pub op: Op,
    /// Every word after the opcode.
    pub operands: &'a [u32],
}

impl<'a> Instruction<'a> {
    /// Takes the first instruction off `words`, which must not be empty.
    pub(crate) fn take(words: &mut &'a [u32]) -> Result<Self> {
        let (opcode, length) = (words[0] & 0xffff, (words[0] >> 16) as usize);
        let operands = words
            .get(1..length)
            .ok_or_else(|| invalid!("opcode {opcode} claims {length} words, and {} remain", words.len()))?;
        *words = &words[length..];
        let op = Op::from_u32(opcode).ok_or_else(|| unsupported!("unknown opcode {opcode}"))?;
        Ok(Self { op, operands })
    }

    /// The operand at `index`, which must be present.
    #[inline]
    pub fn word(&self, index: usize) -> Result<u32> {
        self.optional(index).ok_or_else(|| invalid!("{self} lacks operand {index}"))
    }

    /// The first `N` operands, which must be present.
    #[inline]
    pub fn words<const N: usize>(&self) -> Result<[u32; N]> {
        self.operands.first_chunk().copied().ok_or_else(|| invalid!("{self} needs {N} operands"))
    }

    /// The operand at `index`, if present.
    #[inline]
    pub fn optional(&self, index: usize) -> Option<u32> {
        self.operands.get(index).copied()
    }

    /// The operands from `index` on, which may be none.
    #[inline]
    pub fn rest(&self, index: usize) -> &'a [u32] {
        self.operands.get(index..).unwrap_or_default()
    }

    /// The operand at `index` as an enumerant, for example `enumerant(2, StorageClass::from_u32)`.
    pub fn enumerant<T>(&self, index: usize, decode: fn(u32) -> Option<T>) -> Result<T> {
        let word = self.word(index)?;
        decode(word).ok_or_else(|| unsupported!("{self} has the unknown value {word} as operand {index}"))
    }

    /// The string that starts at operand `index`, and the index of the operand after it.
    pub fn string(&self, index: usize) -> Result<(String, usize)> {
        let words = self.rest(index);
        let bytes: Vec<u8> =
            words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&b| b != 0).collect();
        if bytes.len() == words.len() * 4 {
            return Err(invalid!("{self} has an unterminated string"));
        }
        Ok((String::from_utf8_lossy(&bytes).into_owned(), index + bytes.len() / 4 + 1))
    }
}

impl fmt::Display for Instruction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Op{:?}", self.op)
    }
}
