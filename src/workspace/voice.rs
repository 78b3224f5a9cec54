//! The kitchen and the plain voice. A voice changes wording, never facts.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Voice {
    #[default]
    Kitchen,
    Plain,
}

#[derive(Debug, Clone, Copy)]
pub enum Phrase {
    Examining,
    Working,
    YourTurn,
    Ready,
    NotReady,
    Stopped,
    Recorded,
}

impl Voice {
    /// Reads a setting as jeff 3.6.2 does: any word but these two means plain.
    pub fn from_setting(word: &str) -> Self {
        if matches!(word, "kitchen" | "true") { Self::Kitchen } else { Self::Plain }
    }

    pub fn name(self) -> &'static str {
        self.pick("kitchen", "plain")
    }

    #[must_use]
    pub fn toggled(self) -> Self {
        self.pick(Self::Plain, Self::Kitchen)
    }

    pub fn say(self, phrase: Phrase) -> &'static str {
        match phrase {
            Phrase::Examining => self.pick("Grilling", "Examining"),
            Phrase::Working => self.pick("On the grill.", "Working."),
            Phrase::YourTurn => self.pick("Back to you, Chef.", "Waiting for you."),
            Phrase::Ready => self.pick("Ready to serve.", "Ready."),
            Phrase::NotReady => self.pick("Not ready to serve.", "Not ready."),
            Phrase::Stopped => self.pick("Off the heat.", "Stopped."),
            Phrase::Recorded => self.pick("Heard, Chef.", "Recorded."),
        }
    }

    fn pick<T>(self, kitchen: T, plain: T) -> T {
        if self == Self::Kitchen { kitchen } else { plain }
    }
}
