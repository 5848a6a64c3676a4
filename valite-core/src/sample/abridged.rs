//! Keeps a sample small. The requests of one callsite mostly begin with the same instructions and
//! end with the same tools or schema, so those are kept once.

use std::{collections::HashMap, sync::Arc};

/// Bytes are compared in blocks of this many, which compiles to vector instructions.
const BLOCK: usize = 16;

/// The first request of each callsite, against which the others are abridged.
#[derive(Default)]
pub(super) struct Exemplars(HashMap<String, Arc<String>>);

/// What was cut from the two ends of a request.
#[derive(Debug, Default)]
pub(super) struct Cut {
    exemplar: Option<Arc<String>>,
    head: u32,
    tail: u32,
}

impl Exemplars {
    /// Cuts from `request` the ends that it shares with the callsite's exemplar.
    pub(super) fn abridge(&mut self, callsite: &str, request: &mut String) -> Cut {
        let exemplar = match self.0.get(callsite) {
            Some(exemplar) => exemplar,
            None => self.0.entry(callsite.to_owned()).or_insert(Arc::new(request.clone())),
        };
        let same = |(ours, theirs): &(&[u8; BLOCK], &[u8; BLOCK])| ours == theirs;
        let (ours, theirs) = (request.as_bytes().as_chunks().0, exemplar.as_bytes().as_chunks().0);
        let head = ours.iter().zip(theirs).take_while(same).count() * BLOCK;
        let head = request.floor_char_boundary(head);

        let rest = &request[head..];
        let (ours, theirs) = (rest.as_bytes().as_rchunks().1, exemplar.as_bytes().as_rchunks().1);
        let tail = ours.iter().rev().zip(theirs.iter().rev()).take_while(same).count() * BLOCK;
        let (middle, tail) = rest.split_at(rest.ceil_char_boundary(rest.len() - tail));

        let (Ok(head), Ok(tail)) = (head.try_into(), tail.len().try_into()) else {
            return Cut::default();
        };
        let cut = Cut { exemplar: Some(Arc::clone(exemplar)), head, tail };
        *request = middle.to_owned();
        cut
    }
}

impl Cut {
    /// The whole request, given what was left of it.
    pub(super) fn restore(&self, middle: &str) -> String {
        let exemplar = self.exemplar.as_deref().map_or("", String::as_str);
        let tail = exemplar.len() - self.tail as usize;
        [&exemplar[..self.head as usize], middle, &exemplar[tail..]].concat()
    }
}
