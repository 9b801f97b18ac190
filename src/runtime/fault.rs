//! Why a kernel stopped, as data. Python words the message.

/// The part that a column plays in a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument {
    Truth,
    Prediction,
    Weight,
    Slot,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// A value that the kernel cannot take.
    Value {
        argument: Argument,
        row: usize,
        column: usize,
    },
    /// Labels lie too far apart to index a table; they need factorizing first.
    Scattered,
    /// A shortcut does not apply to this input, so the general kernel must run.
    Unsuited,
    /// The inputs do not fit together, or changed while they were read.
    Inconsistent,
    TooLarge {
        bytes: usize,
    },
    Interrupted,
}

pub type Result<T> = std::result::Result<T, Fault>;

impl Fault {
    fn row(self) -> usize {
        match self {
            Fault::Value { row, .. } => row,
            _ => 0,
        }
    }
}

/// Both results, or the fault that comes at the earlier row.
#[inline]
pub fn both<A, B>(first: Result<A>, second: Result<B>) -> Result<(A, B)> {
    match (first, second) {
        (Ok(a), Ok(b)) => Ok((a, b)),
        (Err(a), Err(b)) if b.row() < a.row() => Err(b),
        (Err(fault), _) | (_, Err(fault)) => Err(fault),
    }
}

pub fn require(consistent: bool) -> Result<()> {
    consistent.then_some(()).ok_or(Fault::Inconsistent)
}
