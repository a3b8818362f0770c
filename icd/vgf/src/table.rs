//! FlatBuffers tables whose fields are verified as they are read, so that no generated code is needed.

use std::cell::Cell;

use anyhow::{Context, Result};
use flatbuffers::{
    Follow, ForwardsUOffset, InvalidFlatbuffer, Vector, Verifiable, Verifier, VerifierOptions,
};

/// How many more bytes may be read. Tables can share their contents, so a small file could stand for a vast one.
pub struct Budget(Cell<usize>);

impl Budget {
    pub fn for_file(bytes: usize) -> Self {
        Self(Cell::new(bytes.saturating_mul(16)))
    }

    pub fn spend(&self, bytes: usize) -> Result<()> {
        self.0.set(self.0.get().checked_sub(bytes).context("its tables refer to each other far too often")?);
        Ok(())
    }
}

/// A table of any type, of which only the list of fields has been verified.
struct AnyTable;

impl<'a> Follow<'a> for AnyTable {
    type Inner = flatbuffers::Table<'a>;

    unsafe fn follow(buffer: &'a [u8], position: usize) -> Self::Inner {
        // SAFETY: the caller has verified that a table is there.
        unsafe { flatbuffers::Table::new(buffer, position) }
    }
}

impl Verifiable for AnyTable {
    fn run_verifier(verifier: &mut Verifier, position: usize) -> Result<(), InvalidFlatbuffer> {
        verifier.visit_table(position)?.finish();
        Ok(())
    }
}

/// Fields are named by their position in the schema, in which a union takes two.
#[derive(Clone, Copy)]
pub struct Table<'a, 'b> {
    table: flatbuffers::Table<'a>,
    budget: &'b Budget,
}

impl<'a, 'b> Table<'a, 'b> {
    pub fn root(buffer: &'a [u8], budget: &'b Budget) -> Result<Self> {
        Ok(Self { table: flatbuffers::root::<AnyTable>(buffer).map_err(first_line)?, budget })
    }

    pub fn get<T: Follow<'a> + Verifiable + 'a>(&self, field: u16) -> Result<Option<T::Inner>> {
        let slot = flatbuffers::field_index_to_field_offset(field);
        let options = VerifierOptions::default();
        let mut verifier = Verifier::new(&options, self.table.buf());
        let table = verifier.visit_table(self.table.loc());
        table.and_then(|table| table.visit_field::<T>("", slot, false)).map_err(first_line)?.finish();
        // SAFETY: the field has just been verified to be a `T`.
        Ok(unsafe { self.table.get::<T>(slot, None) })
    }

    pub fn word(&self, field: u16) -> Result<u32> {
        Ok(self.get::<u32>(field)?.unwrap_or(0))
    }

    /// A field whose default, `u32::MAX`, means none.
    pub fn optional_word(&self, field: u16) -> Result<Option<u32>> {
        Ok(self.get::<u32>(field)?.filter(|&word| word != u32::MAX))
    }

    pub fn text(&self, field: u16) -> Result<&'a str> {
        let text = self.get::<ForwardsUOffset<&str>>(field)?.unwrap_or_default();
        self.budget.spend(text.len())?;
        Ok(text)
    }

    pub fn bytes(&self, field: u16) -> Result<&'a [u8]> {
        Ok(self.get::<ForwardsUOffset<Vector<u8>>>(field)?.map_or(&[], |vector| vector.bytes()))
    }

    pub fn list<T: Follow<'a> + 'a>(&self, field: u16) -> Result<Vec<T::Inner>>
    where
        Vector<'a, T>: Verifiable,
    {
        // The C++ library does not align an empty vector for its elements, which the verifier would refuse.
        if self.bytes(field)?.is_empty() {
            return Ok(Vec::new());
        }
        let Some(vector) = self.get::<ForwardsUOffset<Vector<T>>>(field)? else { return Ok(Vec::new()) };
        self.budget.spend(vector.bytes().len())?;
        Ok(vector.iter().collect())
    }

    pub fn table(&self, field: u16) -> Result<Option<Self>> {
        Ok(self.get::<ForwardsUOffset<AnyTable>>(field)?.map(|table| Self { table, ..*self }))
    }

    /// Reads each table of a list.
    pub fn each<R>(&self, field: u16, mut read: impl FnMut(Self) -> Result<R>) -> Result<Vec<R>> {
        let tables = self.list::<ForwardsUOffset<AnyTable>>(field)?;
        self.budget.spend(16 * tables.len())?;
        tables.into_iter().map(|table| read(Self { table, ..*self })).collect()
    }
}

/// The rest is a trail of field names, which these tables lack.
fn first_line(error: InvalidFlatbuffer) -> anyhow::Error {
    anyhow::Error::msg(error.to_string().lines().next().unwrap_or_default().to_owned())
}
