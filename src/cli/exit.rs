//! Exit codes.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    Failed = 1,
    Usage = 2,
    /// Some of a sheet's answers are recorded, and some are not.
    Partly = 3,
    /// `EX_TEMPFAIL`: a detached command has not ended yet.
    StillRunning = 75,
    Interrupted = 130,
}

impl Exit {
    pub fn passed(ok: bool) -> Self {
        if ok { Self::Done } else { Self::Failed }
    }
}
