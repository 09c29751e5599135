//! A run's output, of which the start and the end are kept.

use std::collections::VecDeque;

const KEPT_AT_EACH_END: usize = 4 << 20;

#[derive(Default)]
pub struct Log {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    dropped: u64,
}

impl Log {
    pub fn push(&mut self, bytes: &[u8]) {
        let (head, tail) = bytes.split_at(bytes.len().min(KEPT_AT_EACH_END - self.head.len()));
        self.head.extend(head);
        self.tail.extend(tail);
        let excess = self.tail.len().saturating_sub(KEPT_AT_EACH_END);
        self.tail.drain(..excess);
        self.dropped += excess as u64;
    }

    pub fn len(&self) -> usize {
        self.head.len() + self.tail.len()
    }

    pub fn into_bytes(mut self) -> Vec<u8> {
        if self.dropped > 0 {
            self.head.extend(format!("\n[git-shadow left out {} bytes here]\n", self.dropped).bytes());
        }
        self.head.extend(self.tail);
        self.head
    }
}

/// The part of an output in which failures are looked for, which is its start and its end.
pub fn searchable(output: &[u8]) -> Vec<u8> {
    let length = |lines: &mut dyn Iterator<Item = &[u8]>| {
        lines.take(20_000).map(|line| line.len() + 1).sum::<usize>().min(1 << 20)
    };
    let (head, tail) =
        (length(&mut output.split(|byte| *byte == b'\n')), length(&mut output.rsplit(|byte| *byte == b'\n')));
    if head + tail >= output.len() {
        output.to_vec()
    } else {
        [&output[..head], b"\n", &output[output.len() - tail..]].concat()
    }
}

/// A log's lines as a terminal would leave them: no colours, and of a redrawn line only its last form.
pub fn plain_lines(log: &[u8]) -> Vec<String> {
    let text = String::from_utf8_lossy(log);
    let last_form = |line: &str| line.trim_end().rsplit('\r').next().unwrap_or_default().to_owned();
    console::strip_ansi_codes(&text).lines().map(last_form).collect()
}
