//! Host memory between two pages that cannot be touched.

use memmap2::MmapMut;

/// A multiple of the page size and of the alignment that drivers ask of imported memory.
const PAGE: usize = 4096;
/// Wide enough to catch an index that is only somewhat wrong. It takes no memory.
const GUARD: usize = 64 << 20;
const CANARY: u8 = 0xc5;

pub struct Pages {
    mapping: MmapMut,
    len: usize,
}

impl Pages {
    /// At least `len` bytes, all of them canaries.
    pub fn new(len: usize) -> Self {
        let len = len.next_multiple_of(PAGE);
        let mut mapping = MmapMut::map_anon(len + 2 * GUARD).unwrap();
        for start in [0, GUARD + len] {
            // SAFETY: the range is inside the mapping, and only the bytes between the guards are ever used.
            let status =
                unsafe { libc::mprotect(mapping.as_mut_ptr().add(start).cast(), GUARD, libc::PROT_NONE) };
            assert_eq!(status, 0, "{}", std::io::Error::last_os_error());
        }
        let mut pages = Self { mapping, len };
        pages.bytes().fill(CANARY);
        pages
    }

    pub fn bytes(&mut self) -> &mut [u8] {
        &mut self.mapping[GUARD..GUARD + self.len]
    }

    /// Whether all the bytes outside `used` are still canaries.
    pub fn is_intact_around(&mut self, used: std::ops::Range<usize>) -> bool {
        let bytes = self.bytes();
        bytes[..used.start].iter().chain(&bytes[used.end..]).all(|&byte| byte == CANARY)
    }
}
