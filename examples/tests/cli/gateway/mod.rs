//! `valite-gateway`, with the commands that change its routes.
#![cfg(unix)]

mod canary;
mod clients;
mod harness;
mod routing;
mod serving;
mod story;
