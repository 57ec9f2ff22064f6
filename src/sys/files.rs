//! File and path helpers: reads UTF-8 and UTF-16 text, and writes files atomically.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::path::{Component, Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};
use sha2::{Digest, Sha256};

use crate::sys::error::{Error, Result};

const MAX_BYTES: u64 = 256 << 20;

pub trait RealPath {
    /// Resolves every link. Unlike `canonicalize` on Windows, it gives the form Node and git use.
    fn real_path(&self) -> io::Result<PathBuf>;
}

impl RealPath for Path {
    fn real_path(&self) -> io::Result<PathBuf> {
        dunce::canonicalize(self)
    }
}

/// UTF-8 or UTF-16, with or without a byte order mark. Line ends become `\n`.
pub fn read_text(path: &Path) -> Result<String> {
    let text = read_raw_text(path)?;
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
}

/// Keeps the byte order mark and line ends, for [`write_preserving_encoding`].
pub fn read_raw_text(path: &Path) -> Result<String> {
    let file = File::open(path).map_err(Error::file("read", path))?;
    let too_large =
        || Error::input(path, None, "the file is larger than 256 MB", "Record a shorter run.");
    if file.metadata().is_ok_and(|metadata| metadata.len() > MAX_BYTES) {
        return Err(too_large());
    }
    let mut bytes = Vec::new();
    file.take(MAX_BYTES + 1).read_to_end(&mut bytes).map_err(Error::file("read", path))?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(too_large());
    }
    let not_text = |line| {
        let fix = "If it is a recording, save the complete file as UTF-8; docs/recordings.md lists \
            the formats.";
        Error::input(path, line, "this is not UTF-8 or UTF-16 text", fix)
    };
    String::from_utf8(utf16_to_utf8(bytes).ok_or_else(|| not_text(None))?).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        not_text(Some(valid.split(|byte| *byte == b'\n').count()))
    })
}

/// Goes by a byte order mark, or by an ASCII first character.
fn detect_utf16(bytes: &[u8]) -> Option<&'static Encoding> {
    match bytes {
        [0xff, 0xfe, ..] | [1..=0x7f, 0, ..] => Some(UTF_16LE),
        [0xfe, 0xff, ..] | [0, 1..=0x7f, ..] => Some(UTF_16BE),
        _ => None,
    }
}

/// A file's bytes, with UTF-16 turned into UTF-8.
pub fn read_utf8_bytes(path: &Path) -> Option<Vec<u8>> {
    utf16_to_utf8(std::fs::read(path).ok()?)
}

/// `None` for broken UTF-16. A stray last byte, such as a newline that a tool appended, is dropped.
pub fn utf16_to_utf8(bytes: Vec<u8>) -> Option<Vec<u8>> {
    let Some(encoding) = detect_utf16(&bytes) else { return Some(bytes) };
    let units = &bytes[..bytes.len() / 2 * 2];
    Some(encoding.decode_without_bom_handling_and_without_replacement(units)?.into_owned().into())
}

/// Writes content from [`read_utf8_bytes`] back in the file's existing encoding.
pub fn write_preserving_encoding(path: &Path, content: &[u8]) -> Result<()> {
    let Some(encoding) = detect_utf16(&std::fs::read(path).unwrap_or_default()) else {
        return write(path, content);
    };
    // `encoding_rs` has no encoder for UTF-16.
    let to_bytes = if encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
    write(path, Vec::from_iter(String::from_utf8_lossy(content).encode_utf16().flat_map(to_bytes)))
}

pub fn is_zip(path: &Path) -> bool {
    let mut start = [0; 4];
    File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == *b"PK\x03\x04"
}

/// Creates missing folders, and writes through a symbolic link instead of replacing it.
pub fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    let attempt = || {
        if let Some(folder) = path.parent() {
            std::fs::create_dir_all(folder)?;
        }
        // An atomic replace would succeed even on a read-only file, so check first.
        if path.metadata().is_ok_and(|metadata| metadata.permissions().readonly()) {
            return Err(io::Error::new(ErrorKind::PermissionDenied, "it is read-only"));
        }
        let mut file = AtomicWriteFile::open(path.real_path().as_deref().unwrap_or(path))?;
        file.write_all(content.as_ref())?;
        file.commit()
    };
    attempt().map_err(Error::file("write", path))
}

/// A file that is not there is no error.
pub fn remove(path: &Path) -> Result<()> {
    match std::fs::remove_file(path) {
        Err(error) if error.kind() != ErrorKind::NotFound => {
            Err(Error::file("remove", path)(error))
        }
        _ => Ok(()),
    }
}

/// The SHA-256 of a text with LF line ends, in hexadecimal.
pub fn digest(text: &str) -> String {
    to_hex(&Sha256::digest(text.replace("\r\n", "\n")))
}

/// A digest of a file's content that does not depend on how it was saved. An archive is streamed.
pub fn digest_file(path: &Path) -> Result<String> {
    if !is_zip(path)
        && let Ok(text) = read_text(path)
    {
        return Ok(digest(text.trim()));
    }
    let mut reader = BufReader::new(File::open(path).map_err(Error::file("read", path))?);
    let mut hasher = Sha256::new();
    let mut line = Vec::new();
    while reader.read_until(b'\n', &mut line).map_err(Error::file("read", path))? > 0 {
        hasher.update(String::from_utf8_lossy(&line).replace("\r\n", "\n"));
        line.clear();
    }
    Ok(to_hex(&hasher.finalize()))
}

fn to_hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// `path` as seen from `base`, with forward slashes on every system.
pub fn relative(path: &Path, base: &Path) -> String {
    let relative = pathdiff::diff_paths(path, base).unwrap_or_else(|| path.to_owned());
    relative.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// Without `.` and `..`, whether or not it exists.
pub fn normalize_path(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => drop(normal.pop()),
            other => normal.push(other),
        }
    }
    normal
}

/// Whether `path`, which need not exist, is under `root` once every link is followed.
pub fn is_inside(path: &Path, root: &Path) -> bool {
    let Some(existing) = path.ancestors().find(|above| above.symlink_metadata().is_ok()) else {
        return false;
    };
    let mut rest = path.components().skip(existing.components().count());
    existing.real_path().is_ok_and(|real| root.real_path().is_ok_and(|root| real.starts_with(root)))
        && rest.all(|part| part != Component::ParentDir)
}

/// The nearest folder that holds `.git`.
pub fn repository_root(start: &Path) -> Option<&Path> {
    start.ancestors().find(|above| above.join(".git").exists())
}

/// `start` and the folders above it, as far as its repository goes.
pub fn ancestors_in_repository(start: &Path) -> impl Iterator<Item = &Path> + Clone {
    let top = repository_root(start);
    start.ancestors().take_while(move |above| top.is_none_or(|top| above.starts_with(top)))
}

/// The path relative to the project root, as stored files refer to it.
pub fn project_relative(file: &Path, root: &Path) -> String {
    relative(&file.real_path().unwrap_or_else(|_| file.to_owned()), root)
}

/// Describes a JSON error without quoting any of the input.
pub fn describe_json_error(error: &serde_json::Error) -> String {
    match error.classify() {
        serde_json::error::Category::Eof => "the JSON is truncated".to_owned(),
        _ if error.to_string().starts_with("recursion") => {
            "the JSON is nested more than 128 levels deep".to_owned()
        }
        serde_json::error::Category::Data => {
            format!("the JSON has an unexpected shape at column {}", error.column())
        }
        _ => format!("invalid JSON at column {}", error.column()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_common_encoding_reads_the_same() {
        let folder = tempfile::tempdir().unwrap();
        let utf16 =
            |text: &str, unit: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(unit).collect();
        let saved: [Vec<u8>; 4] = [
            "\u{feff}{é\r\n}".into(),
            utf16("\u{feff}{é\r\n}", u16::to_le_bytes),
            utf16("\u{feff}{é\n}", u16::to_be_bytes),
            utf16("{é\n}", u16::to_le_bytes),
        ];
        let path = &folder.path().join("file");
        for bytes in saved {
            write(path, &bytes).unwrap();
            assert_eq!(read_text(path).unwrap(), "{é\n}");
            write_preserving_encoding(path, &read_utf8_bytes(path).unwrap()).unwrap();
            assert_eq!(std::fs::read(path).unwrap(), bytes);
        }
        assert_eq!(utf16_to_utf8(b"a\0\n".to_vec()).unwrap(), b"a");
        assert_eq!(utf16_to_utf8(b"a\0\0\xd8a\0".to_vec()), None);
    }

    #[test]
    fn an_archive_has_the_digest_of_its_lossy_text() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let bytes = b"PK\x03\x04\xe2\x82\n\xff\r\r\n\xc3\xa9\r";
        std::fs::write(&file, bytes).unwrap();
        assert_eq!(digest_file(file.path()).unwrap(), digest(&String::from_utf8_lossy(bytes)));
    }
}
