//! A program on a pseudo-terminal, and the screen that it draws.

use std::io::{Read, Write};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

use super::{JEFF, Project, wait_for};

pub struct Pty {
    child: Box<dyn Child + Send + Sync>,
    master: Box<dyn MasterPty + Send>,
    keyboard: Box<dyn Write + Send>,
    seen: Arc<Mutex<(vt100::Parser, Vec<u8>)>>,
    reader: Option<std::thread::JoinHandle<()>>,
}

impl Project {
    /// `words` in this project's cleared environment, with `variables` added.
    pub fn on_terminal(&self, words: &[&str], variables: &[(&str, &str)]) -> Pty {
        let mut command = CommandBuilder::from_argv(words.iter().map(Into::into).collect());
        command.cwd(&self.root);
        command.env_clear();
        self.environment().iter().for_each(|(name, value)| command.env(name, value));
        [("TERM", "xterm-256color")]
            .iter()
            .chain(variables)
            .for_each(|(name, value)| command.env(name, value));
        Pty::start(command)
    }

    pub fn screen(&self, arguments: &[&str]) -> Pty {
        self.on_terminal(&[&[JEFF], arguments].concat(), &[])
    }
}

impl Pty {
    pub fn start(command: CommandBuilder) -> Self {
        let pair = native_pty_system()
            .openpty(PtySize { rows: 40, cols: 140, ..PtySize::default() })
            .unwrap();
        let child = pair.slave.spawn_command(command).unwrap();
        let seen = Arc::new(Mutex::new((vt100::Parser::new(cells(40), cells(140), 0), Vec::new())));
        let (mut output, sink) = (pair.master.try_clone_reader().unwrap(), Arc::clone(&seen));
        let reader = std::thread::spawn(move || {
            let mut chunk = [0; 1 << 16];
            while let Ok(read @ 1..) = output.read(&mut chunk) {
                let (parser, bytes) = &mut *sink.lock().unwrap();
                parser.process(&chunk[..read]);
                bytes.extend(&chunk[..read]);
            }
        });
        Self {
            child,
            keyboard: pair.master.take_writer().unwrap(),
            master: pair.master,
            seen,
            reader: Some(reader),
        }
    }

    pub fn pid(&self) -> u32 {
        self.child.process_id().unwrap()
    }

    pub fn text(&self) -> String {
        self.seen.lock().unwrap().0.screen().contents()
    }

    /// All that was written to the terminal.
    pub fn raw(&self) -> String {
        String::from_utf8_lossy(&self.seen.lock().unwrap().1).into_owned()
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    #[track_caller]
    pub fn shows(&mut self, words: &str) -> &mut Self {
        self.shows_within(words, Duration::from_secs(20))
    }

    #[track_caller]
    pub fn shows_within(&mut self, words: &str, patience: Duration) -> &mut Self {
        let deadline = Instant::now() + patience;
        while !self.text().contains(words) {
            assert!(
                Instant::now() < deadline,
                "the screen never showed {words:?}:\n{}",
                self.text()
            );
            std::thread::sleep(Duration::from_millis(10));
        }
        self
    }

    /// Waits as a person would, until a new card takes keys.
    pub fn read_card(&mut self) -> &mut Self {
        std::thread::sleep(Duration::from_millis(600));
        self
    }

    /// Presses a card's key until the screen shows `words`: during a run a card can change at any time.
    #[track_caller]
    pub fn settle(&mut self, key: &str, words: &str) -> &mut Self {
        self.read_card().press(key);
        while self.read_card().text().contains("only just appeared") {
            self.press(key);
        }
        self.shows(words)
    }

    /// The id on the card in view, if it is the one at this place in the queue.
    pub fn card(&mut self, place: &str) -> String {
        let text = self.shows(&format!(" · {place} ")).text();
        text[..text.find(&format!(" · {place} ")).unwrap()].rsplit('Q').next().unwrap().to_owned()
    }

    pub fn resize(&mut self, columns: u16, rows: u16) -> &mut Self {
        self.seen.lock().unwrap().0.screen_mut().set_size(cells(rows), cells(columns));
        self.master.resize(PtySize { rows, cols: columns, ..PtySize::default() }).unwrap();
        self
    }

    pub fn is_restored(&self) -> bool {
        let seen = self.seen.lock().unwrap();
        let screen = seen.0.screen();
        let is_cooked = self
            .master
            .get_termios()
            .is_none_or(|modes| format!("{:?}", modes.local_flags).contains("ICANON"));
        let has_no_mouse = screen.mouse_protocol_mode() == vt100::MouseProtocolMode::None;
        is_cooked
            && has_no_mouse
            && !screen.alternate_screen()
            && !screen.hide_cursor()
            && !screen.bracketed_paste()
    }

    /// Waits for the end, which must leave the terminal as it was found.
    #[track_caller]
    pub fn exits(&mut self, code: u32) -> &mut Self {
        wait_for("the program to end", || self.child.try_wait().unwrap().is_some());
        self.reader.take().unwrap().join().unwrap();
        assert_eq!(self.child.wait().unwrap().exit_code(), code, "{}", self.text());
        assert!(self.is_restored());
        self
    }
}

impl Drop for Pty {
    fn drop(&mut self) {
        let _ = self.child.kill();
    }
}

fn cells(count: u16) -> std::num::NonZeroU16 {
    count.try_into().unwrap()
}
