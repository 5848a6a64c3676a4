//! A folder to run commands in, captures to put there, and models on loopback.

use std::{
    fs,
    path::PathBuf,
    process::{Command, Stdio},
};

use serde_json::{Value, json};
use tempfile::TempDir;
use wiremock::{Mock, MockServer, Request, ResponseTemplate, matchers::method};

/// A folder with a config, logs and state of its own.
pub(crate) struct Project(TempDir);

impl Project {
    /// A folder whose config prices `big` at 10 and 30 dollars and `mock/small` at a tenth of that,
    /// and reads `calls.jsonl`. `settings` are further sections.
    pub(crate) fn new(settings: &str) -> Self {
        let project = Self(TempDir::new().unwrap());
        project.configure(settings);
        project
    }

    pub(crate) fn configure(&self, settings: &str) {
        let config = format!(
            r#"captures = ["calls.jsonl"]
{settings}
[prices]
catalogs = []
models.big = {{ input = 10, output = 30 }}
models."mock/big" = {{ input = 10, output = 30 }}
models."mock/small" = {{ input = 1, output = 3 }}
"#
        );
        self.write("valite.toml", config);
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub(crate) fn write_lines(&self, name: &str, lines: impl IntoIterator<Item = Value>) {
        self.write(name, lines.into_iter().map(|line| line.to_string() + "\n").collect::<String>());
    }

    /// `valite` with these arguments, which are split at spaces.
    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_valite"));
        command.args(arguments.split_whitespace()).current_dir(self.0.path());
        command.env("XDG_CACHE_HOME", self.path("cache"));
        command.env_remove("VALITE_STATE").env_remove("VALITE_SECRET");
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Runs `valite`. Mock servers have threads of their own, so blocking here is safe.
    pub(crate) fn run(&self, arguments: &str) -> Ran {
        self.command(arguments).output().unwrap().into()
    }

    /// Runs `valite --json`, which must succeed.
    #[track_caller]
    pub(crate) fn json(&self, arguments: &str) -> Value {
        self.run(&format!("{arguments} --json")).exits(0).json()
    }
}

/// What a command printed.
#[derive(Debug)]
pub(crate) struct Ran {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl From<std::process::Output> for Ran {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

impl Ran {
    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }

    pub(crate) fn lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

/// A Chat Completions reply of 100 tokens in and 10 out.
pub(crate) fn completion(answer: &str) -> Value {
    json!({
        "choices": [{"message": {"role": "assistant", "content": answer}, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 10},
    })
}

/// A captured call to `big`.
pub(crate) fn capture(callsite: &str, question: &str, answer: &str) -> Value {
    json!({
        "callsite": callsite,
        "request": {"model": "big", "messages": [{"role": "user", "content": question}]},
        "response": completion(answer),
    })
}

/// The codes of a result's warnings.
pub(crate) fn warning_codes(result: &Value) -> Vec<&str> {
    let warnings = result["warnings"].as_array().unwrap();
    warnings.iter().map(|warning| warning["code"].as_str().unwrap()).collect()
}

/// A provider on loopback.
pub(crate) struct Server(pub(crate) MockServer);

impl Server {
    /// Responds to each request body as `respond` says.
    pub(crate) async fn start(
        respond: impl Fn(&Value) -> ResponseTemplate + Send + Sync + 'static,
    ) -> Self {
        let server = MockServer::builder().start().await;
        let respond = move |request: &Request| respond(&request.body_json().unwrap());
        Mock::given(method("POST")).respond_with(respond).mount(&server).await;
        Self(server)
    }

    /// Answers with text, given the model's id and the last message.
    pub(crate) async fn answering(
        answer: impl Fn(&str, &str) -> String + Send + Sync + 'static,
    ) -> Self {
        Self::start(move |body| says(&answer(body["model"].as_str().unwrap(), question(body))))
            .await
    }

    /// The config section that calls this provider `mock`. More of its keys may follow.
    pub(crate) fn section(&self) -> String {
        format!("[providers.mock]\nbase_url = \"{}/v1\"\n", self.0.uri())
    }

    /// The bodies of the requests so far.
    pub(crate) async fn requests(&self) -> Vec<Value> {
        let requests = self.0.received_requests().await.unwrap();
        requests.iter().map(|request| request.body_json().unwrap()).collect()
    }
}

/// A successful response with this answer.
pub(crate) fn says(answer: &str) -> ResponseTemplate {
    ResponseTemplate::new(200).set_body_json(completion(answer))
}

/// The last message of a Chat Completions request.
pub(crate) fn question(body: &Value) -> &str {
    body["messages"].as_array().unwrap().last().unwrap()["content"].as_str().unwrap()
}
