//! The connection to `codex app-server`: requests by id, notifications by thread.

use std::collections::HashMap;
use std::ffi::OsString;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;

use crate::agent::Failure;
use crate::agent::launch::OWN_CALL;
use crate::agent::launch::{Launch, parse_event};
use crate::sys::clock;
use crate::sys::process::{Child, Command, Input};

/// Ends the commands that a thread has left running, such as a watcher that would go on editing.
const CLEAN: &str = "thread/backgroundTerminals/clean";
/// How many times the idle limit a model may think. Codex passes on no sign of life meanwhile, but
/// ends the turn itself if the service falls silent.
const THINKING: u32 = 6;

pub struct Server {
    input: Input,
    routes: Arc<Mutex<Routes>>,
    last_id: AtomicU64,
    idle: Duration,
    /// Owns the process.
    _reader: AbortOnDropHandle<()>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
enum Address {
    Request(u64),
    Thread(String),
}

#[derive(Default)]
struct Routes {
    listeners: HashMap<Address, mpsc::UnboundedSender<Value>>,
    /// Why the server is gone.
    ended: Option<Failure>,
    /// How many of its lines were not JSON. Nothing tells which call they were for.
    unread: usize,
}

/// The messages for one address.
struct Inbox<'a> {
    server: &'a Server,
    address: Address,
    messages: mpsc::UnboundedReceiver<Value>,
}

/// The notifications of a running turn. Dropping it interrupts the turn.
pub struct TurnEvents<'a> {
    inbox: Inbox<'a>,
    interrupt: Option<Value>,
}

impl Server {
    pub async fn start(launch: &Launch, variables: Vec<(&str, OsString)>) -> Result<Self, Failure> {
        let mut command = Command::new(&launch.program);
        command.envs(variables).env(OWN_CALL, "1");
        // Otherwise a turn waits for the network for ever.
        command.args(["app-server", "-c", "features.unbounded_connection_retries=false"]);
        // Silence is timed for each turn: a server with nothing to do says nothing.
        let (child, input) = Child::converse(command, Duration::MAX)?;
        let routes = Arc::default();
        let reader = tokio::spawn(route(child, Arc::clone(&routes), input.downgrade()));
        let server = Self {
            input,
            routes,
            last_id: AtomicU64::new(0),
            idle: launch.idle,
            _reader: AbortOnDropHandle::new(reader),
        };
        // For `CLEAN`.
        let capabilities = json!({"experimentalApi": true});
        let client = json!({"name": "jeff", "version": env!("CARGO_PKG_VERSION")});
        let hello = json!({"clientInfo": client, "capabilities": capabilities});
        server.request("initialize", hello).await.map_err(|failure| server.explain(failure))?;
        send(&server.input, &json!({"method": "initialized"}));
        Ok(server)
    }

    pub async fn request(&self, method: &str, parameters: Value) -> Result<Value, Failure> {
        let id = self.next_id();
        let mut inbox = self.listen(Address::Request(id));
        send(&self.input, &json!({"id": id, "method": method, "params": parameters}));
        let mut response = inbox.next(self.idle).await?;
        match response["error"]["message"].as_str() {
            Some(message) => Err(Failure::Broken(format!("refused {method}: {message}"))),
            None => Ok(response["result"].take()),
        }
    }

    pub async fn start_turn(
        &self,
        thread: &str,
        parameters: Value,
    ) -> Result<TurnEvents<'_>, Failure> {
        let inbox = self.listen(Address::Thread(thread.to_owned()));
        let started = self.request("turn/start", parameters).await?;
        let interrupt = json!({"threadId": thread, "turnId": started["turn"]["id"]});
        Ok(TurnEvents { inbox, interrupt: Some(interrupt) })
    }

    /// Adds how many lines could not be read.
    pub fn explain(&self, failure: Failure) -> Failure {
        failure.after_unread(lock(&self.routes).unread)
    }

    fn next_id(&self) -> u64 {
        self.last_id.fetch_add(1, Ordering::Relaxed) + 1
    }

    fn listen(&self, address: Address) -> Inbox<'_> {
        let (sender, messages) = mpsc::unbounded_channel();
        let mut routes = lock(&self.routes);
        if routes.ended.is_none() {
            routes.listeners.insert(address.clone(), sender);
        }
        Inbox { server: self, address, messages }
    }
}

impl Inbox<'_> {
    async fn next(&mut self, limit: Duration) -> Result<Value, Failure> {
        let next = clock::within(limit, self.messages.recv()).await;
        let next = next.ok_or(Failure::Silent(limit.as_secs()))?;
        next.ok_or_else(|| lock(&self.server.routes).ended.clone().unwrap_or(Failure::Empty))
    }
}

impl Drop for Inbox<'_> {
    fn drop(&mut self) {
        lock(&self.server.routes).listeners.remove(&self.address);
    }
}

impl TurnEvents<'_> {
    pub async fn next(&mut self, is_thinking: bool) -> Result<Value, Failure> {
        let idle = self.inbox.server.idle;
        self.inbox.next(if is_thinking { idle.saturating_mul(THINKING) } else { idle }).await
    }

    /// The turn then ends, with a notification as usual.
    pub fn interrupt(&self) {
        let server = self.inbox.server;
        let request =
            json!({"id": server.next_id(), "method": "turn/interrupt", "params": self.interrupt});
        send(&server.input, &request);
    }

    /// For a turn that has ended.
    pub async fn finish(mut self) {
        let Some(turn) = self.interrupt.take() else { return };
        // The reply stands, also if this Codex does not know the method.
        let _ = self.inbox.server.request(CLEAN, json!({"threadId": turn["threadId"]})).await;
    }
}

impl Drop for TurnEvents<'_> {
    fn drop(&mut self) {
        let Some(turn) = self.interrupt.take() else { return };
        let (server, thread) = (self.inbox.server, json!({"threadId": turn["threadId"]}));
        for (method, parameters) in [("turn/interrupt", turn), (CLEAN, thread)] {
            send(
                &server.input,
                &json!({"id": server.next_id(), "method": method, "params": parameters}),
            );
        }
    }
}

/// Hands each message of the server to its listener, until the server ends.
async fn route(
    mut child: Child,
    routes: Arc<Mutex<Routes>>,
    input: mpsc::WeakUnboundedSender<String>,
) {
    let failure = loop {
        let line = match child.line().await {
            Ok(Some(line)) => line,
            Ok(None) => match child.exit().await {
                Ok(exit) => break Failure::Broken(exit.to_string()),
                Err(fault) => break fault.into(),
            },
            Err(fault) => break fault.into(),
        };
        let message = parse_event(child.log, &line, &mut lock(&routes).unread);
        // The user's settings may hold keys of any shape.
        let is_settings =
            message.as_ref().is_some_and(|reply| reply["result"]["config"].is_object());
        child.log.printed(if is_settings { "(its settings, left out)" } else { &line });
        let Some(message) = message else { continue };
        let listeners = &lock(&routes).listeners;
        let address = match (message.get("id"), message.get("method")) {
            (Some(id), Some(_)) => {
                // The server wants an approval or an answer, and would wait for it.
                let error = json!({"code": -32601, "message": "nobody is here to answer"});
                input.upgrade().inspect(|input| send(input, &json!({"id": id, "error": error})));
                continue;
            }
            (Some(id), None) => id.as_u64().map(Address::Request),
            (None, _) => {
                message["params"]["threadId"].as_str().map(|id| Address::Thread(id.into()))
            }
        };
        let is_about_account = message["method"] == "account/rateLimits/updated";
        for (to, listener) in listeners {
            if Some(to) == address.as_ref()
                || (is_about_account && matches!(to, Address::Thread(_)))
            {
                let _ = listener.send(message.clone());
            }
        }
    };
    let mut routes = lock(&routes);
    routes.listeners.clear();
    routes.ended = Some(failure);
}

/// If the server is gone, its reader says so.
fn send(input: &Input, message: &Value) {
    let _ = input.send(format!("{message}\n"));
}

fn lock(routes: &Mutex<Routes>) -> MutexGuard<'_, Routes> {
    routes.lock().unwrap_or_else(PoisonError::into_inner)
}
