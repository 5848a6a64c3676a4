//! Deterministic graders, token F1 and detectors of personal data for valite.
//!
//! [`Graders`] builds graders from the specs in a config. From Rust, [`Check`] has the rules,
//! [`Combined`] joins them, [`Command`] asks a program and [`TokenF1`] measures overlap.
//! [`detect`] finds secrets and personal data.
//!
//! ```
//! use valite_core::{Output, Prompt};
//! use valite_graders::{Case, GraderFactory, Graders};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let grader = Graders::default().build(&"labels:billing,bug".into())?;
//! let grade = grader.grade(&Case::new(&Prompt::default(), &Output::from("sales"))).await?;
//! assert_eq!(grade.reason(), Some(r#""sales" is not one of billing, bug"#));
//! # Ok(())
//! # }
//! ```

mod answer;
mod check;
mod combine;
mod command;
pub mod detect;
mod f1;
mod factory;
mod path;
mod spec;

pub use valite_core::grader::{
    Case, Grade, Grader, GraderError, GraderFactory, GraderSpec, from_fn,
};
pub use valite_core::{Detector, eval::Eval};

pub use check::{AllowedTools, Check, Citations, NumberRule, Refusal};
pub use combine::Combined;
pub use command::{Command, EvalCommand};
pub use f1::TokenF1;
pub use factory::Graders;
