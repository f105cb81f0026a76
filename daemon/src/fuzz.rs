//! What the targets in `fuzz/` run: each reader of foreign bytes, with what must hold for any input.
//!
//! It is no part of the daemon. The tests compile it too, so that it keeps up with the code.

use std::path::Path;
use std::sync::LazyLock;

use jsonrpsee::types::ErrorObjectOwned;
use jsonrpsee::{Methods, RpcModule};
use regent_protocol as wire;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::agents::{self, Agent, Body, CallInput, Place};
use crate::attribution::lines;
use crate::mask::{Eraser, Masker};
use crate::model::{BlameMap, Cause, Id, Kind, Step, Transcript, Tree};
use crate::store::Objects;

const SET_UP: &str = "the harness can set itself up";

/// The bytes are a pack. If their number is odd, the checksums are put right, so that mutations get past them.
pub fn pack(data: &[u8]) {
    let (mut bytes, mut at) = (data.to_vec(), 12);
    let mends = bytes.len() % 2 == 1;
    while let Some(length) = bytes.get(at + 4..).and_then(<[u8]>::first_chunk).filter(|_| mends) {
        let length = 46 + u32::from_le_bytes(*length) as usize;
        let Some(record) = bytes.get_mut(at..at + length) else { break };
        let mut crc = crc32fast::Hasher::new_with_initial(at as u32);
        crc.update(&record[4..]);
        record[..4].copy_from_slice(&crc.finalize().to_le_bytes());
        at += length;
    }
    let folder = tempfile::tempdir().expect(SET_UP);
    std::fs::write(folder.path().join("000000.pack"), bytes).expect(SET_UP);
    let Ok(objects) = Objects::open(folder.path()) else { return };
    let verified = objects.verify(|_, _| Ok(())).expect("damage is a finding, not an error");
    drop(objects.each_update(objects.end(), |_| Ok(())));
    let read = objects.each_object(objects.end(), |id, kind, _| {
        let bytes = objects.blob(Id::new(id));
        assert!(bytes.is_ok() || kind == Kind::Tombstone || !verified.flaws.is_empty(), "fsck misses {id}");
        Ok(())
    });
    read.expect("whatever a scan finds can be listed");
    let id = objects.put_blob("after the damage", None).expect("the store takes more");
    drop(objects);
    let reopened = Objects::open(folder.path()).expect("it opened before");
    assert_eq!(reopened.text(id).expect("it was written"), "after the damage");

    // A hash keeps mutated objects from their decoders, so those are given the bytes directly.
    fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
        postcard::from_bytes(bytes).ok()
    }
    drop((decode::<Tree>(data), decode::<BlameMap>(data), decode::<Cause>(data)));
    drop((decode::<Step>(data), decode::<Transcript>(data)));
}

/// The bytes are what a client sends. The methods take the real parameters, and do nothing with them.
pub fn rpc(data: &[u8]) {
    static SERVER: LazyLock<(tokio::runtime::Runtime, Methods)> = LazyLock::new(|| {
        fn add<T: DeserializeOwned>(module: &mut RpcModule<()>, name: &'static str) {
            let answer = |params: jsonrpsee::types::Params<'static>, _, _| async move {
                params.sequence().next::<T>()?;
                Ok::<_, ErrorObjectOwned>(true)
            };
            module.register_async_method(name, answer).expect(SET_UP);
        }
        let mut module = RpcModule::new(());
        add::<wire::Hook>(&mut module, "hook");
        add::<wire::BlameQuery>(&mut module, "blame");
        add::<wire::LogQuery>(&mut module, "log");
        add::<wire::Erase>(&mut module, "erase");
        let subscribe = |_, pending: jsonrpsee::PendingSubscriptionSink, _, _| async { drop(pending.accept().await) };
        module.register_subscription("subscribe", "notice", "unsubscribe", subscribe).expect(SET_UP);
        (tokio::runtime::Builder::new_current_thread().enable_all().build().expect(SET_UP), module.into())
    });
    let answers = SERVER.0.block_on(async {
        let (server, mut client) = tokio::net::UnixStream::pair().expect(SET_UP);
        let ((_running, stopping), (mut reader, mut writer)) = (tokio::sync::watch::channel(()), client.split());
        let mut answers = String::new();
        let send = async { writer.write_all(data).await.and(writer.shutdown().await) };
        let serve = crate::rpc::connection::serve(server, 0, SERVER.1.clone(), None, stopping);
        let (sent, received, ()) = tokio::join!(send, reader.read_to_string(&mut answers), serve);
        sent.and(received).expect("the server reads to the end, and answers in UTF-8");
        answers
    });
    assert!(answers.lines().all(|answer| is_json(answer.as_bytes())), "an answer is no JSON");
    assert!(answers.lines().count() <= lines::count(data), "there are more answers than requests");
}

/// The bytes are what an agent gives a hook.
pub fn payload(data: &[u8]) {
    for (_, agent) in agents::AGENTS {
        if let Ok(Some(event)) = agent.event(&String::from_utf8_lossy(data)) {
            event.kind.call().into_iter().for_each(|input| call(*agent, input));
        }
    }
    mask(data);
}

/// The bytes are rows of an agent's transcript.
pub fn transcript(data: &[u8]) {
    for (_, agent) in agents::AGENTS {
        for message in agents::messages(*agent, data) {
            if let Body::Call(input) = message.body {
                call(*agent, &input);
            }
        }
    }
    mask(data);
    // The row's own bytes make a text that is sure to be found in it, in any place.
    let text = data.get(data.len() / 2..).and_then(|rest| rest.get(..6)).unwrap_or(b"secret");
    let eraser = Eraser::new([text]).expect(SET_UP);
    let erased = eraser.json(data);
    assert_eq!(lines::count(&erased), lines::count(data), "erasing changed the number of lines");
}

/// The bytes are a shell command.
pub fn shell(data: &[u8]) {
    let command = String::from_utf8_lossy(data);
    let input = CallInput { id: String::new(), tool: "Bash".into(), arguments: json!({ "command": command }) };
    call(agents::of("claude"), &input);
    drop(Masker::default().text(&command));
}

fn call(agent: &dyn Agent, input @ CallInput { tool, arguments, .. }: &CallInput) {
    let intent = agent.intent(tool, arguments, Place { cwd: Path::new("/work"), home: Some(Path::new("/home")) });
    drop((intent.places(), agent.summary(tool, arguments), agent.plan(tool, arguments)));
    drop((agent.output(arguments), agent.likeness(input)));
    for edit in intent.edits() {
        let before = Value::to_string(arguments);
        drop(edit.declaration.apply(before.as_bytes()));
    }
}

fn is_json(bytes: &[u8]) -> bool {
    serde_json::from_slice::<IgnoredAny>(bytes).is_ok()
}

fn mask(rows: &[u8]) {
    let masked = Masker::default().json(rows);
    assert!(is_json(&masked) || !is_json(rows), "masking broke valid JSON");
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_target_takes_each_kind_of_input() {
        let inputs: [&[u8]; 4] = [
            include_bytes!("../../tests/fixtures/store/format-1/000000.pack"),
            b"{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"subscribe\"}\n[1,{}]\n\xff",
            b"sed -i s/a/b/ *.py > log",
            b"",
        ];
        for target in [super::pack, super::rpc, super::payload, super::transcript, super::shell] {
            inputs.into_iter().for_each(target);
        }
    }
}
