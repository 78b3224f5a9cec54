//! Themes: TOML files of named styles, reduced to what the terminal can show.

use std::path::Path;
use std::str::FromStr;

use ratatui::style::{Color, Modifier, Style};
use serde::{Deserialize, Deserializer};

use crate::cookoff::Seat;
use crate::sys::env::variable;
use crate::sys::text::list;
use crate::sys::{Error, Result, files};

const BUILT_IN: [(&str, &str); 4] = [
    ("terminal", include_str!("../../themes/terminal.toml")),
    ("dark", include_str!("../../themes/dark.toml")),
    ("light", include_str!("../../themes/light.toml")),
    ("colorblind", include_str!("../../themes/colorblind.toml")),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    Mono,
    Sixteen,
    Indexed,
    Rgb,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum When {
    #[default]
    Auto,
    Always,
    Never,
}

macro_rules! theme {
    ($($style:ident),*) => {
        #[derive(Debug, Clone, Default, Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct Theme {
            #[serde(skip)]
            pub title: String,
            $(#[serde(deserialize_with = "style")] pub $style: Style,)*
        }

        impl Theme {
            fn styles_mut(&mut self) -> impl Iterator<Item = &mut Style> {
                [$(&mut self.$style),*].into_iter()
            }
        }
    };
}

theme!(
    base, muted, border, accent, selection, a, b, good, warn, bad, heading, code, link, keyword,
    string, comment, number, name
);

impl Depth {
    /// `--color` outranks `NO_COLOR`.
    pub fn detect(colour: When) -> Self {
        let says = |name, word| variable(name).is_some_and(|value| value.contains(word));
        match colour {
            When::Never => Self::Mono,
            When::Auto if variable("NO_COLOR").is_some() => Self::Mono,
            _ if says("COLORTERM", "truecolor") || says("COLORTERM", "24bit") => Self::Rgb,
            _ if says("TERM", "256") => Self::Indexed,
            _ => Self::Sixteen,
        }
    }

    fn reduce(self, colour: Color) -> Option<Color> {
        let sixteen = |rgb| {
            Color::Indexed(
                anstyle::Ansi256Color::from_ansi(anstyle_lossy::rgb_to_ansi(
                    rgb,
                    Default::default(),
                ))
                .0,
            )
        };
        Some(match (self, colour) {
            (Self::Mono, _) => return None,
            (Self::Indexed, Color::Rgb(r, g, b)) => {
                Color::Indexed(anstyle_lossy::rgb_to_xterm((r, g, b).into()).0)
            }
            (Self::Sixteen, Color::Rgb(r, g, b)) => sixteen((r, g, b).into()),
            (Self::Sixteen, Color::Indexed(index)) => {
                sixteen(anstyle_lossy::xterm_to_rgb(index.into(), Default::default()))
            }
            _ => colour,
        })
    }
}

impl Theme {
    /// The built-in themes, then those in `folder`. One of the user's replaces its namesake.
    pub fn all(folder: &Path, depth: Depth) -> Result<Vec<Self>> {
        let mut sources: Vec<_> =
            BUILT_IN.iter().map(|(name, text)| ((*name).to_owned(), (*text).to_owned())).collect();
        let mut own: Vec<_> =
            folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
        own.sort();
        for path in
            own.iter().filter(|path| path.extension().is_some_and(|ending| ending == "toml"))
        {
            let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            sources.retain(|(known, _)| *known != name);
            sources.push((name, files::read_optional_text(path)?.unwrap_or_default()));
        }
        let parse = |(name, text): (String, String)| {
            Self::parse(&name, &text, depth).map_err(|error| {
                let cause = format!(
                    "{}: {}",
                    files::shown(&folder.join(format!("{name}.toml"))),
                    error.to_string().trim_end()
                );
                Error::new(cause).with_hint("Correct the theme, or move it away.")
            })
        };
        sources.into_iter().map(parse).collect()
    }

    pub fn position(themes: &[Self], name: &str) -> Result<usize> {
        themes.iter().position(|theme| theme.title == name).ok_or_else(|| {
            let known = list(themes.iter().map(|theme| &theme.title));
            Error::usage(format!("there is no theme called `{name}`"))
                .with_hint(format!("Choose from {known}, or auto."))
        })
    }

    pub fn seat(&self, seat: Seat) -> Style {
        [self.a, self.b][seat]
    }

    fn parse(name: &str, text: &str, depth: Depth) -> Result<Self, toml::de::Error> {
        let mut table: toml::Table = BUILT_IN[0].1.parse()?;
        table.extend(text.parse::<toml::Table>()?);
        let mut theme: Self = table.try_into()?;
        theme.title = name.to_owned();
        for style in theme.styles_mut() {
            style.fg = style.fg.and_then(|colour| depth.reduce(colour));
            style.bg = style.bg.and_then(|colour| depth.reduce(colour));
        }
        // With few colours or none, a tint can vanish into the background.
        if matches!(depth, Depth::Mono | Depth::Sixteen) {
            theme.selection = Style::new().reversed();
        }
        if depth == Depth::Mono {
            (theme.accent, theme.bad) = (Style::new().bold(), Style::new().bold());
        }
        Ok(theme)
    }
}

fn style<'de, D: Deserializer<'de>>(source: D) -> Result<Style, D::Error> {
    let text = String::deserialize(source)?.to_lowercase();
    let colour = |word: &str| {
        Color::from_str(word)
            .map_err(|_| serde::de::Error::custom(format!("`{word}` is not a colour or a style")))
    };
    let mut style = Style::new();
    let mut words = text.split_whitespace();
    while let Some(word) = words.next() {
        style = match word {
            "bold" => style.add_modifier(Modifier::BOLD),
            "dim" => style.add_modifier(Modifier::DIM),
            "italic" => style.add_modifier(Modifier::ITALIC),
            "underline" => style.add_modifier(Modifier::UNDERLINED),
            "reverse" => style.add_modifier(Modifier::REVERSED),
            "on" => style.bg(colour(words.next().unwrap_or(word))?),
            _ => style.fg(colour(word)?),
        };
    }
    Ok(style)
}
