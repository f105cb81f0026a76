//! Which prompt a past session and each of its subagents are working for.

use std::cell::OnceCell;
use std::rc::Rc;

use foldhash::HashMap;

use super::sources::MAX_ID;
use crate::model::{BlobId, StepId, Time};

/// A prompt or a task. It is stored only when something new names it.
pub struct Text {
    pub id: String,
    pub text: String,
    pub blob: OnceCell<BlobId>,
}

/// Where the session, or one of its subagents, stands.
#[derive(Default)]
pub struct Thread {
    pub prompt: Option<Rc<Text>>,
    pub task: Option<Rc<Text>>,
    pub kind: Option<String>,
    pub model: Option<String>,
    /// The id of the call that started it.
    pub launch: Option<String>,
    pub head: Option<StepId>,
    /// The last thing said was a reply, so a prompt may come next.
    pub has_replied: bool,
}

/// A call that starts a subagent.
pub struct Launch {
    pub call: String,
    pub task: String,
    pub time: Time,
    pub prompt: Option<Rc<Text>>,
    pub subagent: Option<String>,
}

#[derive(Default)]
pub struct Threads {
    /// By subagent.
    pub all: HashMap<Option<String>, Thread>,
    pub launches: Vec<Launch>,
    pub first_prompt: Option<Rc<Text>>,
}

impl Threads {
    pub fn prompt(&mut self, subagent: Option<String>, text: String, turn: Option<String>, time: Time) {
        let id = turn.filter(|id| id.len() <= MAX_ID).unwrap_or_else(|| time.0.to_string());
        let (thread, text) =
            (self.all.entry(subagent.clone()).or_default(), Rc::new(Text { id, text, blob: OnceCell::new() }));
        if subagent.is_none() {
            self.first_prompt.get_or_insert_with(|| text.clone());
            thread.prompt = Some(text);
            return;
        }
        // The oldest transcripts have all subagents in one thread, told apart by their tasks alone.
        let given = self.launches.iter().rfind(|launch| launch.task == text.text && launch.time <= time);
        match (given, &thread.task) {
            (Some(launch), Some(_)) => {
                (thread.launch, thread.head, thread.task) = (Some(launch.call.clone()), None, Some(text))
            }
            (given, None) => {
                thread.launch = thread.launch.take().or(given.map(|launch| launch.call.clone()));
                thread.task = Some(text);
            }
            (None, Some(_)) => {}
        }
    }

    /// The thread that makes a call at this time.
    pub fn at_work(&mut self, subagent: &Option<String>, time: Time) -> &Thread {
        let thread = self.all.entry(subagent.clone()).or_default();
        if subagent.is_some() {
            // A subagent works for the prompt that started it. With several launches to choose from, that is not known.
            let named = self
                .launches
                .iter()
                .rfind(|launch| Some(&launch.call) == thread.launch.as_ref() || launch.subagent == *subagent);
            let mut unclaimed = self.launches.iter().filter(|launch| launch.subagent.is_none() && launch.time <= time);
            let launch = named.or_else(|| unclaimed.next().filter(|_| unclaimed.next().is_none()));
            if let Some(launch) = launch {
                (thread.launch, thread.prompt) = (Some(launch.call.clone()), launch.prompt.clone());
                let task = || Rc::new(Text { id: String::new(), text: launch.task.clone(), blob: OnceCell::new() });
                thread.task = thread.task.take().or_else(|| (!launch.task.is_empty()).then(task));
            }
        }
        thread
    }
}
