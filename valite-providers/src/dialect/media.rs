//! Media types, for the APIs that want one stated or name it in their own way.

/// File extensions, as Bedrock spells its formats, with their media types.
const TYPES: [(&str, &str); 20] = [
    ("png", "image/png"),
    ("jpeg", "image/jpeg"),
    ("jpg", "image/jpeg"),
    ("gif", "image/gif"),
    ("webp", "image/webp"),
    ("pdf", "application/pdf"),
    ("txt", "text/plain"),
    ("md", "text/markdown"),
    ("csv", "text/csv"),
    ("html", "text/html"),
    ("doc", "application/msword"),
    ("docx", "application/vnd.openxmlformats-officedocument.wordprocessingml.document"),
    ("xls", "application/vnd.ms-excel"),
    ("xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
    ("mp3", "audio/mpeg"),
    ("mp3", "audio/mp3"),
    ("wav", "audio/wav"),
    ("mp4", "video/mp4"),
    ("mov", "video/quicktime"),
    ("webm", "video/webm"),
];

/// How the Base64 of each kind of file begins.
const SIGNATURES: [(&str, &str); 4] = [
    ("iVBORw0KGgo", "image/png"),
    ("/9j/", "image/jpeg"),
    ("R0lGOD", "image/gif"),
    ("JVBERi", "application/pdf"),
];

pub(super) fn type_of_extension(extension: &str) -> Option<&'static str> {
    let known = TYPES.iter().find(|(known, _)| known.eq_ignore_ascii_case(extension));
    known.map(|(_, media_type)| *media_type)
}

pub(super) fn extension_of(media_type: &str) -> Option<&'static str> {
    TYPES.iter().find(|(_, known)| *known == media_type).map(|(extension, _)| *extension)
}

/// Empty when unknown.
pub(super) fn type_of_url(url: &str) -> &'static str {
    let path = url.split(['?', '#']).next().unwrap_or(url);
    path.rsplit('.').next().and_then(type_of_extension).unwrap_or_default()
}

/// Empty when unknown.
pub(super) fn type_of_base64(data: &str) -> &'static str {
    let known = SIGNATURES.iter().find(|(start, _)| data.starts_with(start));
    known.map_or("", |(_, media_type)| media_type)
}
