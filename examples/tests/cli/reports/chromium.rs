//! Drives the `chromium` on `PATH` through its debugging pipe, which needs no driver or port.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    os::unix::fs::MetadataExt,
    path::Path,
    process::{Child, ChildStdout, Command, Stdio},
};

use serde_json::{Value, json};
use tempfile::TempDir;

const FLAGS: &str = "--headless --remote-debugging-pipe --disable-gpu --disable-quic --no-first-run \
    --disable-background-networking --disable-component-update --disable-sync";

pub(super) struct Chromium {
    process: Child,
    replies: BufReader<ChildStdout>,
    session: Option<String>,
    sent: u64,
    events: Vec<Value>,
    _profile: TempDir,
}

impl Chromium {
    /// Opens a file, and waits until it has loaded.
    pub(super) fn open(page: &Path) -> Self {
        let profile = TempDir::new().unwrap();
        let is_root = fs::metadata(profile.path()).unwrap().uid() == 0;
        // The pipe is descriptors 3 and 4, which a shell can set up with no unsafe code.
        let mut process = Command::new("sh")
            .args(["-c", r#"exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#, "sh"])
            .args(FLAGS.split_whitespace().chain(is_root.then_some("--no-sandbox")))
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap());
        let mut browser = Self {
            process,
            replies,
            session: None,
            sent: 0,
            events: Vec::new(),
            _profile: profile,
        };

        let tab = browser.call("Target.createTarget", json!({"url": "about:blank"}));
        let attach = json!({"targetId": tab["targetId"], "flatten": true});
        let session = browser.call("Target.attachToTarget", attach);
        browser.session = session["sessionId"].as_str().map(str::to_owned);
        for domain in ["Page", "Network", "Runtime", "Log"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser.call("Page.setLifecycleEventsEnabled", json!({"enabled": true}));
        browser.events.clear();
        let url = format!("file://{}", page.display());
        // The blank page's own load may be reported this late, so the loader tells them apart.
        let loader = browser.call("Page.navigate", json!({"url": url}))["loaderId"].take();
        let is_loaded = |event: &&Value| event["name"] == "load" && event["loaderId"] == loader;
        while !browser.events("Page.lifecycleEvent").iter().any(is_loaded) {
            let event = browser.receive();
            browser.events.push(event);
        }
        browser
    }

    pub(super) fn call(&mut self, method: &str, parameters: Value) -> Value {
        self.sent += 1;
        let mut message = json!({"id": self.sent, "method": method});
        message["params"] = parameters;
        if let Some(session) = &self.session {
            message["sessionId"] = session.as_str().into();
        }
        let pipe = self.process.stdin.as_mut().unwrap();
        pipe.write_all(format!("{message}\0").as_bytes()).expect("is `chromium` on PATH?");
        loop {
            let mut message = self.receive();
            if message["id"] == self.sent {
                assert!(message["error"].is_null(), "{method}: {message}");
                return message["result"].take();
            }
            self.events.push(message);
        }
    }

    fn receive(&mut self) -> Value {
        let mut bytes = Vec::new();
        self.replies.read_until(0, &mut bytes).unwrap();
        assert_eq!(bytes.pop(), Some(0), "Chromium ended; is `chromium` on PATH?");
        serde_json::from_slice(&bytes).unwrap()
    }

    /// The parameters of each event of this kind so far.
    pub(super) fn events(&self, method: &str) -> Vec<&Value> {
        self.events.iter().filter(|it| it["method"] == method).map(|it| &it["params"]).collect()
    }

    #[track_caller]
    pub(super) fn evaluate(&mut self, expression: &str) -> Value {
        let request =
            json!({"expression": expression, "returnByValue": true, "awaitPromise": true});
        let mut outcome = self.call("Runtime.evaluate", request);
        assert!(outcome["exceptionDetails"].is_null(), "{outcome}");
        outcome["result"]["value"].take()
    }

    /// The text of each element that matches.
    pub(super) fn texts(&mut self, selector: &str) -> Vec<String> {
        let all = format!(
            "[...document.querySelectorAll({})].map(it => it.textContent)",
            json!(selector)
        );
        serde_json::from_value(self.evaluate(&all)).unwrap()
    }

    /// Presses a key for each character. A carriage return is Enter.
    pub(super) fn press(&mut self, keys: &str) {
        for key in keys.chars() {
            let event = match key {
                '\r' => {
                    json!({"type": "keyDown", "key": "Enter", "windowsVirtualKeyCode": 13, "text": key})
                }
                _ => json!({"type": "keyDown", "key": key, "text": key}),
            };
            self.call("Input.dispatchKeyEvent", event);
        }
    }
}

impl Drop for Chromium {
    /// Waiting closes the pipe, and Chromium then ends by itself with all its processes.
    fn drop(&mut self) {
        let _ = self.process.wait();
    }
}
