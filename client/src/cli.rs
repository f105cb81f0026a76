//! `rgt`'s command line: the global options, and which command runs.

pub(crate) mod help;
#[cfg(test)]
mod reference;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::commands::restore::{annotate, checkout, files, revert, rewind, undo};
use crate::commands::share::{pull, push};
use crate::commands::*;
use crate::term::{ColorChoice, Terminal};

const ADVICE: &str =
    "Start with `rgt init` in a project, then ask `rgt why PATH:LINE`.\n`rgt COMMAND --help` has examples.";

/// Which prompt wrote this line? Version control and provenance for coding agents.
#[derive(Parser)]
#[command(name = "rgt", version, after_help = ADVICE)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print the result as JSON
    #[arg(long, global = true, help_heading = "Output")]
    json: bool,
    /// When to use colour; `auto` honours NO_COLOR
    #[arg(long, global = true, help_heading = "Output", value_name = "WHEN", default_value = "auto")]
    color: ColorChoice,
    /// Do not use a pager (REGENT_PAGER, PAGER, or less)
    #[arg(long, global = true, help_heading = "Output")]
    no_pager: bool,
}

// Only the chosen command's options are built, which is a good part of a quick command's time. They then come last,
// so a doc comment on a struct of options would replace its command's description.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Start recording this workspace, and install agents' hooks
    Init(init::Args),
    /// Read past transcripts, to explain what agents wrote before
    Import(import::Args),
    /// Show what is being recorded here, and anything that is wrong
    #[command(after_help = "Examples:\n  rgt status")]
    Status,
    /// Check that events reach the record, and name any cure
    Doctor(doctor::Args),
    /// Show the prompt, the thinking and the call behind one line
    Why(why::Args),
    /// Show who wrote each line of a file, and for which prompt
    Blame(blame::Args),
    /// Find the steps that wrote some code, or something like it
    Find(search::FindArgs),
    /// Show who wrote the lines in a stack trace or a test's output
    Trace(trace::Args),
    /// Write a comment above each agent's block, naming its step
    Annotate(annotate::Args),
    /// List steps, newest first, under their prompts
    Log(log::Args),
    /// Show one step with its conversation and diff
    Show(show::Args),
    /// Show a step's, prompt's or session's work, or compare two states
    Diff(diff::Args),
    /// List the agents' sessions
    #[command(after_help = "Examples:\n  rgt sessions\n  rgt sessions -n 0")]
    Sessions(sessions::Args),
    /// Show a session's whole conversation
    Transcript(transcript::Args),
    /// Search prompts, replies, thinking, commands, errors and code
    Search(search::Args),
    /// Browse blame, sessions and conversations in a local web page
    Ui(ui::Args),
    /// Say where a branch's lines came from, for a pull request
    Report(report::Args),
    /// Show the sensitive files, commands and network that sessions used
    Audit(audit::Args),
    /// Count agents' lines, what became of them, and their tokens
    Stats(stats::Args),
    /// Set two sessions side by side
    Compare(compare::Args),
    /// Take back one step, prompt or session, and keep later work
    Revert(revert::Args),
    /// Take back what a session changed after a step
    Rewind(rewind::Args),
    /// Put files back as they were at a step
    Restore(files::Args),
    /// Write all files of a step into another folder
    Checkout(checkout::Args),
    /// Take back the last rewind, revert, restore, checkout or annotate
    Undo(undo::Args),
    /// Find the step that broke a test
    Bisect(bisect::Args),
    /// Go on from a past step's files and conversation in a new worktree
    Fork(fork::Args),
    /// Share the records behind your published lines, through git
    Push(push::Args),
    /// Fetch your teammates' records from a git remote
    Pull(pull::Args),
    /// Write chosen sessions to one file, or back up the whole project
    Bundle(bundle::Args),
    /// Write the history as rows for a database, or as Agent Trace
    Export(export::Args),
    /// Run a program that has no hooks, and record what it changes
    Run(run::Args),
    /// Serve blame to an editor, as a language server
    #[command(after_help = "Examples:\n  rgt lsp")]
    Lsp {
        /// Has no effect; some editors add it
        #[arg(long, hide = true)]
        stdio: bool,
    },
    /// Serve the history to an agent, as a read-only MCP server
    Mcp(crate::mcp::Args),
    /// Print the completions for a shell
    Completions(manuals::Completions),
    /// Write the man pages into a folder
    Man(manuals::Man),
    /// Stop recording this project's conversations and calls
    #[command(after_help = "Examples:\n  rgt pause")]
    Pause,
    /// End a pause, or go on with a session from regent's record of it
    Resume(fork::ResumeArgs),
    /// Show or change the settings
    Config(config::Args),
    /// List all recorded projects, or forget one
    Projects(projects::Args),
    /// Start, stop or inspect the daemon
    #[command(subcommand)]
    #[command(after_help = "Examples:\n  rgt daemon status")]
    Daemon(daemon::Action),
    /// Run the daemon as a login service
    #[command(subcommand)]
    #[command(after_help = "Examples:\n  rgt service install")]
    Service(service::Action),
    /// Remove regent's hooks and service, and keep the history
    Uninstall(uninstall::Args),
    /// Remove a text, a file's content or a session's text for good
    Erase(erase::Args),
    /// Remove the history that your settings no longer keep
    Gc(gc::Args),
    /// Keep a session from `rgt gc`
    Pin(pin::Args),
    /// Check every record, link and index row of the store
    #[command(after_help = "Examples:\n  rgt fsck")]
    Fsck,
    /// Make the index again from the store's objects
    #[command(after_help = "Examples:\n  rgt reindex")]
    Reindex,
    /// Print an object of the store
    Cat(cat::Args),
}

fn command() -> clap::Command {
    help::grouped(Cli::command())
}

pub fn main() -> ExitCode {
    let cli = Cli::from_arg_matches(&command().get_matches()).unwrap_or_else(|error| error.exit());
    let context = Context { terminal: Terminal::new(cli.color, !cli.no_pager), json: cli.json };
    let outcome = match cli.command {
        Command::Init(args) => init::run(&context, args),
        Command::Import(args) => import::run(&context, args),
        Command::Status => status::run(&context),
        Command::Doctor(args) => doctor::run(&context, args),
        Command::Why(args) => why::run(&context, args),
        Command::Blame(args) => blame::run(&context, args),
        Command::Find(args) => search::find(&context, args),
        Command::Trace(args) => trace::run(&context, args),
        Command::Annotate(args) => annotate::run(&context, args),
        Command::Log(args) => log::run(&context, args),
        Command::Show(args) => show::run(&context, args),
        Command::Diff(args) => diff::run(&context, args),
        Command::Sessions(args) => sessions::run(&context, args),
        Command::Transcript(args) => transcript::run(&context, args),
        Command::Search(args) => search::run(&context, args),
        Command::Ui(args) => ui::run(&context, args),
        Command::Report(args) => report::run(&context, args),
        Command::Audit(args) => match audit::run(&context, args) {
            Ok(status) => return status,
            Err(error) => Err(error),
        },
        Command::Stats(args) => stats::run(&context, args),
        Command::Compare(args) => compare::run(&context, args),
        Command::Revert(args) => revert::run(&context, args),
        Command::Rewind(args) => rewind::run(&context, args),
        Command::Restore(args) => files::run(&context, args),
        Command::Checkout(args) => checkout::run(&context, args),
        Command::Undo(args) => undo::run(&context, args),
        Command::Bisect(args) => return bisect::run(&context, args),
        Command::Fork(args) => fork::run(&context, args),
        Command::Push(args) => push::run(&context, args),
        Command::Pull(args) => pull::run(&context, args),
        Command::Bundle(args) => bundle::run(&context, args),
        Command::Export(args) => export::run(&context, args),
        Command::Run(args) => return run::run(&context, args),
        Command::Lsp { stdio: _ } => home().and_then(crate::lsp::serve),
        Command::Mcp(args) => crate::mcp::serve(args),
        Command::Completions(args) => manuals::completions(&context, command(), args),
        Command::Man(args) => manuals::man(&context, command(), args),
        Command::Pause => pause::run(&context, "pause"),
        Command::Resume(args) => fork::resume(&context, args),
        Command::Config(args) => config::run(&context, args),
        Command::Projects(args) => projects::run(&context, args),
        Command::Daemon(action) => daemon::run(&context, action),
        Command::Service(action) => service::run(&context, action),
        Command::Uninstall(args) => uninstall::run(&context, args),
        Command::Erase(args) => erase::run(&context, args),
        Command::Gc(args) => gc::run(&context, args),
        Command::Pin(args) => pin::run(&context, args),
        Command::Fsck => fsck::run(&context),
        Command::Reindex => reindex::run(&context),
        Command::Cat(args) => cat::run(&context, args),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            context.terminal.report(&error);
            error.exit_code()
        }
    }
}
