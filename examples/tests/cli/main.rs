//! The `valite` command, run as a user runs it.
#![cfg(test)]

mod bar;
mod budget;
mod calibrate;
mod cases;
mod custom_grader;
mod datasets;
mod doubts;
mod faults;
mod gateway;
mod init;
mod leaks;
mod limits;
mod logs;
mod manual;
mod plan;
mod promotion;
mod purge;
mod replay;
mod reports;
mod sample;
mod sampling;
mod scorecard;
mod support;
mod workers;
