//! Reading logs, through `LogFiles`.

#[tokio::test]
async fn reads_lines_arrays_and_faults() {
    use futures_util::StreamExt;
    use valite_core::{CaptureSource, Filter};
    let call = r#"{"request":{"model":"m","messages":[{"role":"user","content":"Hi"}]}}"#;
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, format!("{call}\n{}\n[{call},\n{call}]\n{call}", &call[..23])).unwrap();
    let logs = valite_providers::import::LogFiles::new([file.path()]);
    let read: Vec<_> = logs.calls(&Filter::default()).map(|call| call.is_ok()).collect().await;
    assert_eq!(read, [true, false, true, true, true]);
}
