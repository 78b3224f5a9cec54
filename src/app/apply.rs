//! Writes a spec's decisions into it, in two steps: a redraft to look at, and then the file.

use std::cell::Cell;

use jiff::ZonedDateTime;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::CookoffOptions;
use super::exam::AgentSource;
use super::tasks::outdated::across_apply;
use crate::agent::{self, Cost, Identity, Patience, Request, Signal, Thread, Usage, schema};
use crate::cookoff::Seat;
use crate::cookoff::rules::apply::{ProposedEdits, Redraft, Source, SpecChange};
use crate::cookoff::run::prompts::{self, Prompt, ROLE};
use crate::cookoff::store::{CookoffHandle, Rewrite, SpecPaths};
use crate::sys::text::{count, digest};
use crate::sys::{Error, Hint, Result, files};
use crate::workspace::max_wait::MaxWait;

/// A redraft that waits for the Chef's yes.
#[derive(Debug, Clone)]
pub struct PendingRedraft {
    pub paths: SpecPaths,
    pub redraft: Redraft,
    pub is_offline: bool,
    pub usage: Usage,
}

/// The latest reply, so that the diff which was shown is the one written, and is paid for once.
#[derive(Serialize, Deserialize)]
struct KeptEdits {
    prompt_digest: String,
    day: Date,
    reply: ProposedEdits,
}

pub async fn propose(
    options: CookoffOptions,
    offline: bool,
    notify: &dyn Fn(String),
) -> Result<PendingRedraft> {
    let mut earlier = reopen(&options.paths)?;
    if across_apply(&mut earlier, CookoffHandle::finish_applying)? {
        notify("The last `jeff apply` was cut short. Its remaining files are written now.".into());
    } else if earlier.finish_publishing()? {
        notify("An earlier command was cut short. The grilled file is up to date now.".into());
    }
    let (handle, changes) = open(&options.paths)?;
    let options = CookoffOptions { fresh: options.fresh, ..options.clone().continuing(&handle) };
    let (paths, usage) = (options.paths.clone(), Cell::default());
    let saved = handle.read_spec()?;
    if let unchecked @ 1.. = handle.unchecked_answers() {
        notify(format!(
            "No agent has checked {} of yours for clashes.",
            count(unchecked, "answer")
        ));
    }

    // A spec that was examined offline has no agents, and the demo's cannot write.
    let agents = handle.cookoff().exam().and_then(|exam| options.agents_of(exam, handle.cookoff()));
    let calls = !offline && !changes.is_empty() && options.agent_source == AgentSource::Installed;
    let writer = agents.filter(|_| calls).map(|agents| agents[Seat::A].clone());
    let redraft = match &writer {
        Some(writer) => {
            let prompt = prompts::apply(handle.cookoff(), &changes);
            let kept = edits(&options, writer, prompt, &usage, notify).await?;
            Redraft::of(&saved, changes, Some(&kept.reply), kept.day)
        }
        None => Redraft::of(&saved, changes, None, ZonedDateTime::now().date()),
    };
    Ok(PendingRedraft { paths, redraft, is_offline: writer.is_none(), usage: usage.get() })
}

pub fn write(PendingRedraft { paths, redraft, .. }: &PendingRedraft) -> Result<()> {
    let (mut handle, due) = open(paths)?;
    if !redraft.written().all(|change| due.contains(change)) {
        return Err(Error::new("a decision has changed since the diff was made")
            .with_hint(Hint::retry_after("")));
    }
    let (mut decisions, mut errata) = (Vec::new(), Vec::new());
    let traced = redraft.outcomes.iter().zip(&redraft.traces);
    for ((change, _), traces) in traced.filter(|((_, outcome), _)| outcome.is_written()) {
        match &change.source {
            Source::Decision(id) => decisions.push((*id, traces.clone())),
            Source::Erratum(_, erratum) => errata.push(erratum.clone()),
        }
    }
    let rewrite = Rewrite { old: redraft.old.clone(), new: redraft.new.clone(), decisions, errata };
    across_apply(&mut handle, |handle| handle.apply(rewrite))
}

fn reopen(paths: &SpecPaths) -> Result<CookoffHandle> {
    CookoffHandle::open(paths.named_grilled.as_deref().unwrap_or(paths.named()))
}

fn open(paths: &SpecPaths) -> Result<(CookoffHandle, Vec<SpecChange>)> {
    let handle = reopen(paths)?;
    handle.require_nothing_lost()?;
    let assessment = handle.assessment();
    let why = if handle.is_outdated() {
        "has been edited since it was examined"
    } else if !assessment.finished {
        "has not been examined to the end"
    } else {
        let changes = SpecChange::all(handle.cookoff(), &assessment);
        return Ok((handle, changes));
    };
    let cause = format!("{} {why}", files::shown(paths.named()));
    Err(Error::new(cause).with_hint(Hint::Examine(paths.named().to_owned())))
}

async fn edits(
    options: &CookoffOptions,
    writer: &Identity,
    Prompt { briefing, turn, .. }: Prompt,
    usage: &Cell<Usage>,
    notify: &dyn Fn(String),
) -> Result<KeptEdits> {
    let folder = options.paths.create_folder()?;
    let path = folder.join("edits.json");
    let prompt_digest = digest(format!("{briefing}{turn}"));
    let kept = files::read_cached::<KeptEdits>(&path)?;
    if let Some(kept) = kept.filter(|kept| kept.prompt_digest == prompt_digest && !options.fresh) {
        notify("Nothing has changed, so these are the edits that were proposed before.".into());
        return Ok(kept);
    }

    let (agent, name) = (options.agent(writer)?, &writer.name);
    let billing = agent.prepare().await.map_err(|failure| failure.into_error(name))?;
    notify(format!("Asking {name} for the edits, in one call: {billing}."));
    let request = Request {
        role: ROLE,
        briefing,
        prompt: turn,
        schema: schema::of::<ProposedEdits>(),
        thread: Thread::Single,
        folder: options.paths.root().to_owned(),
        hidden: options.paths.cookoffs(),
        shell: None,
    };
    let listen = |signal| match signal {
        Signal::Spent(more) => usage.update(|usage| usage + more),
        Signal::Paused(pause) => notify(pause),
        Signal::Text(_)
        | Signal::Restart
        | Signal::Activity(_)
        | Signal::Thread(_)
        | Signal::Unwritten(_) => {}
    };
    let patience = Patience::new(name, options.settings.max_wait.unwrap_or(MaxWait::BRIEF));
    let answered = agent::ask::<ProposedEdits>(&*agent, request, &patience, &listen).await;
    let answered = answered.map_err(|failure| failure.into_error(name))?;
    let cost =
        Cost { agents: [(name.clone(), usage.get())].into(), seconds: answered.worked.as_secs() };
    notify(format!("That took {cost}"));
    let reply = answered.value;
    let kept = KeptEdits { prompt_digest, day: ZonedDateTime::now().date(), reply };
    files::replace_like(&path, serde_json::json!(kept).to_string(), &options.paths.spec, &folder)?;
    Ok(kept)
}
