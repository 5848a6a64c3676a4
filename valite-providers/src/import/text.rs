//! Turns a file's bytes into UTF-8 text.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Cursor, Read},
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

/// Any compressed file may expand to this size.
const FREE_EXPANSION: u64 = 1 << 30;
/// Beyond that, it may expand this many times.
const MAX_RATIO: u64 = 500;

type Bytes = Box<dyn Read + Send>;

/// Opens a text file as people save it: plain, gzip or zstd, in UTF-8 or UTF-16.
///
/// Compression is told by content, and UTF-16 by its byte-order mark, which is dropped. Invalid
/// UTF-8 is passed on as it is, so that the caller can name the line. Reading fails once a file
/// has expanded past 1 GB and 500 times its compressed size.
pub fn open_text(path: impl AsRef<Path>) -> io::Result<impl BufRead + Send + 'static> {
    decode(Box::new(File::open(path)?)).map(BufReader::new)
}

/// All that [`open_text`] gives, unless it is more than so many `megabytes`.
pub fn read_text(path: impl AsRef<Path>, megabytes: u32) -> io::Result<Vec<u8>> {
    let (limit, mut text) = (u64::from(megabytes) << 20, Vec::new());
    if open_text(path)?.take(limit + 1).read_to_end(&mut text)? as u64 > limit {
        let why = format!("it is over the limit of {megabytes} MB");
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, why));
    }
    Ok(text)
}

pub(super) fn decode(bytes: Bytes) -> io::Result<Bytes> {
    let (magic, bytes) = peek(bytes, 4)?;
    let compressed = Arc::new(AtomicU64::new(0));
    let counted = |inner| Counted { inner, count: Arc::clone(&compressed) };
    let bounded = |inner| Box::new(Bounded { inner, expanded: 0, compressed: compressed.clone() });
    let plain: Bytes = match magic[..] {
        [0x1f, 0x8b, ..] => bounded(Box::new(MultiGzDecoder::new(counted(bytes)))),
        // The second is a skippable frame, with which parallel compressors begin.
        [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => {
            bounded(Box::new(zstd::Decoder::new(counted(bytes))?))
        }
        _ => bytes,
    };
    Ok(Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(plain)))
}

/// The first bytes of a reader, and the whole reader again. A read error keeps its place.
pub(super) fn peek(mut bytes: Bytes, count: u64) -> io::Result<(Vec<u8>, Bytes)> {
    let mut head = Vec::new();
    let rest = match bytes.by_ref().take(count).read_to_end(&mut head) {
        Ok(_) => bytes,
        Err(error) if head.is_empty() => return Err(error),
        Err(error) => Box::new(Failed(Some(error))),
    };
    Ok((head.clone(), Box::new(Cursor::new(head).chain(rest))))
}

struct Failed(Option<io::Error>);

impl Read for Failed {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        self.0.take().map_or(Ok(0), Err)
    }
}

struct Counted {
    inner: Bytes,
    count: Arc<AtomicU64>,
}

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.inner.read(buffer)?;
        self.count.fetch_add(read as u64, Relaxed);
        Ok(read)
    }
}

struct Bounded {
    inner: Bytes,
    expanded: u64,
    compressed: Arc<AtomicU64>,
}

impl Read for Bounded {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.expanded > FREE_EXPANSION.max(self.compressed.load(Relaxed) * MAX_RATIO) {
            return Err(io::Error::other(
                "it expands past 1 GB and 500 times its size; if that is meant, decompress it first",
            ));
        }
        let read = self.inner.read(buffer)?;
        self.expanded += read as u64;
        Ok(read)
    }
}
