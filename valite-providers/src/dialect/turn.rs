//! A conversation whose content is fit to translate.

use std::borrow::Cow;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::Value;
use valite_core::{
    Role,
    prompt::{Attachment, AttachmentKind, Location},
    provider::Skip,
};

pub(super) const UPLOADED: &str =
    "it refers to a file uploaded to the provider that served it; replay it on that provider";

/// A turn whose content can all be translated, and is not empty.
pub(super) struct Turn<'a> {
    pub(super) role: Role,
    pub(super) pieces: Vec<Piece<'a>>,
}

#[derive(Clone, Copy)]
pub(super) enum Piece<'a> {
    Text(&'a str),
    File(File<'a>),
}

/// An attachment that any provider can get at.
#[derive(Clone, Copy)]
pub(super) struct File<'a> {
    pub(super) kind: AttachmentKind,
    /// Empty when unknown.
    pub(super) media_type: &'a str,
    pub(super) name: Option<&'a str>,
    pub(super) source: Source<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum Source<'a> {
    Base64(&'a str),
    Url(&'a str),
}

impl<'a> File<'a> {
    pub(super) fn new(attachment: &'a Attachment) -> Result<Self, Skip> {
        let source = match &attachment.location {
            Location::Inline(data) => Source::Base64(data),
            Location::Url(url) => Source::Url(url),
            Location::Uploaded(_) => return Err(Skip::new(UPLOADED)),
        };
        let media_type = match (attachment.media_type.as_deref(), source) {
            (Some("image/jpg"), _) => "image/jpeg",
            (Some(stated), _) => stated,
            (None, Source::Url(url)) => super::media::type_of_url(url),
            (None, Source::Base64(data)) => super::media::type_of_base64(data),
        };
        Ok(Self { kind: attachment.kind, media_type, name: attachment.name.as_deref(), source })
    }

    /// Its web address or data URI.
    pub(super) fn url(&self) -> Cow<'a, str> {
        match self.source {
            Source::Base64(data) => format!("data:{};base64,{data}", self.media_type).into(),
            Source::Url(url) => url.into(),
        }
    }

    /// Whether it is an image that every API takes. One at an address gets the benefit of doubt.
    pub(super) fn is_common_image(&self) -> bool {
        let unknown_url = self.media_type.is_empty() && matches!(self.source, Source::Url(_));
        let common =
            matches!(self.media_type, "image/jpeg" | "image/png" | "image/gif" | "image/webp");
        self.kind == AttachmentKind::Image && (common || unknown_url)
    }

    /// Its words, if it is a text file in the request.
    pub(super) fn text(&self) -> Option<String> {
        let Source::Base64(data) = self.source else { return None };
        let is_text = self.media_type.starts_with("text/") || self.media_type == "application/json";
        String::from_utf8(is_text.then(|| BASE64_STANDARD.decode(data))?.ok()?).ok()
    }

    /// Its name, ending in the extension by which some APIs tell its type.
    pub(super) fn file_name(&self, extension: &str) -> String {
        let (name, ending) = (self.name.unwrap_or("document"), format!(".{extension}"));
        format!("{}{ending}", name.strip_suffix(&ending).unwrap_or(name))
    }

    fn unsupported(&self) -> Skip {
        let kind = match self.kind {
            AttachmentKind::Image => "an image",
            AttachmentKind::Document => "a document",
            AttachmentKind::Audio => "audio",
            AttachmentKind::Video => "video",
        };
        let form = match self.source {
            Source::Base64(_) => "in a format",
            Source::Url(_) => "by URL, in a way",
        };
        Skip::new(format!("it holds {kind} {form} that the model's API does not take"))
    }
}

impl<'a> Turn<'a> {
    pub(super) fn texts(&self) -> impl Iterator<Item = &'a str> {
        self.pieces.iter().filter_map(|piece| match piece {
            Piece::Text(text) => Some(*text),
            Piece::File(_) => None,
        })
    }

    /// Its text as one string, unless it has attachments.
    pub(super) fn plain(&self) -> Option<String> {
        let texts: Vec<_> = self.texts().collect();
        (texts.len() == self.pieces.len()).then(|| texts.join("\n\n"))
    }

    /// Its content as an API's list of blocks.
    pub(super) fn blocks(
        &self,
        text: impl Fn(&str) -> Value,
        mut file: impl FnMut(&File<'_>) -> Option<Value>,
    ) -> Result<Value, Skip> {
        let block = |piece: &Piece<'_>| match piece {
            Piece::Text(words) => Ok(text(words)),
            Piece::File(attached) => file(attached).ok_or_else(|| attached.unsupported()),
        };
        self.pieces.iter().map(block).collect()
    }
}
