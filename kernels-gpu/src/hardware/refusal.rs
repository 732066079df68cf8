//! Bad input that only the device can see.

/// Why a kernel of the library stopped. Its number is the kind in the fault record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// Offsets decrease, or pass the end of the elements.
    Offsets = 3,
    /// An index is outside its slice.
    Index = 4,
    /// A key names no group.
    Key = 5,
}

impl Refusal {
    /// Every one.
    pub const ALL: [Self; 3] = [Self::Offsets, Self::Index, Self::Key];

    /// What the user is told.
    pub const fn cause(self) -> &'static str {
        match self {
            Self::Offsets => "the offsets decrease, or pass the end of the elements",
            Self::Index => "an index is negative, or past the end of the elements",
            Self::Key => "a key is not below the number of groups",
        }
    }
}
