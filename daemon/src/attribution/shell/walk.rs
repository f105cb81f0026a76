//! Runs a syntax tree in the abstract. Each function takes what the code reads and gives what it prints.

use std::rc::Rc;

use brush_parser::Token;
use brush_parser::ast::{
    self, AndOr, AssignmentName, AssignmentValue, Command, CommandPrefixOrSuffixItem as Item, CompoundCommand,
    SeparatorOperator,
};

use super::proof::{self, Proof};
use super::redirect::Streams;
use super::state::{SMALL_STEP, Shell};
use super::word::{ANYTHING, BREAK, UNKNOWN, is_literal, listed};
use super::{Shown, syntax};

/// A longer loop is run once, with its variable unknown.
const LONGEST_LOOP: usize = 100;
/// Stands for the pipe of a process substitution.
const PIPE: &str = "/dev/fd/63";

impl Shell {
    pub fn source(&mut self, code: &str, input: &str) -> String {
        if !self.spend(code.len() * 4) {
            return String::new();
        }
        let groups_before = self.groups.len();
        let tokens = syntax::tokenize(code, &mut self.groups);
        self.spend((self.groups.len() - groups_before) * SMALL_STEP / 4);
        match tokens {
            Some(tokens) => self.program(&tokens, input),
            None => self.unparsed(),
        }
    }

    pub fn program(&mut self, tokens: &[Token], input: &str) -> String {
        self.nested(|shell| {
            shell.tokens_parsed += tokens.len();
            let cost = syntax::cost(tokens).unwrap_or(usize::MAX);
            match shell.spend(cost.saturating_mul(SMALL_STEP)).then(|| syntax::parse(tokens)).flatten() {
                Some(ast::Program { complete_commands: lists, .. }) => {
                    let run =
                        |(at, list)| shell.proving(proof::of_part(at, lists.len()), |shell| shell.list(list, input));
                    lists.iter().enumerate().map(run).collect()
                }
                None => shell.unparsed(),
            }
        })
    }

    fn unparsed(&mut self) -> String {
        self.opaque();
        ANYTHING.to_owned()
    }

    pub fn list(&mut self, list: &ast::CompoundList, input: &str) -> String {
        let mut output = String::new();
        for (at, ast::CompoundListItem(chain, separator)) in list.0.iter().enumerate() {
            if matches!(separator, SeparatorOperator::Async) {
                output += &self.aside(|shell| shell.chain(chain, input));
                self.scope.jobs += 1;
            } else {
                output += &self.proving(proof::of_part(at, list.0.len()), |shell| shell.chain(chain, input));
            }
        }
        output
    }

    /// Takes each `&&` to succeed, since the rest of the command was written for that case.
    fn chain(&mut self, chain: &ast::AndOrList, input: &str) -> String {
        let proofs = proof::of_chain(chain, self.proof);
        let mut output = self.proving(proofs[0], |shell| shell.pipeline(&chain.first, input));
        for (link, proof) in chain.additional.iter().zip(&proofs[1..]) {
            match link {
                AndOr::And(pipeline) => {
                    let printed = self.proving(*proof, |shell| shell.pipeline(pipeline, input));
                    output += if *proof == Proof::Nothing && !printed.is_empty() { ANYTHING } else { &printed };
                }
                AndOr::Or(pipeline) => {
                    if !proof::is_bare_exit(pipeline) {
                        self.perhaps(|shell| shell.pipeline(pipeline, input));
                    }
                    output.push(UNKNOWN);
                }
            }
        }
        output
    }

    fn pipeline(&mut self, pipeline: &ast::Pipeline, input: &str) -> String {
        let proof = |at| if pipeline.bang { Proof::Ran } else { proof::of_part(at, pipeline.seq.len()) };
        if let [command] = pipeline.seq.as_slice() {
            return self.proving(proof(0), |shell| shell.command(command, input));
        }
        let mut flow = None;
        for (at, command) in pipeline.seq.iter().enumerate() {
            let run = |shell: &mut Self| shell.command(command, flow.as_deref().unwrap_or(input));
            flow = Some(self.subshell(|shell| shell.proving(proof(at), run)));
        }
        flow.unwrap_or_default()
    }

    fn command(&mut self, command: &Command, input: &str) -> String {
        self.nested(|shell| match command {
            Command::Simple(simple) => shell.simple(simple, input),
            Command::Compound(compound, redirects) => shell.redirected(compound, redirects.as_ref(), input),
            Command::Function(function) => {
                if shell.spend(shell.tokens_parsed * SMALL_STEP / 4) {
                    shell.functions.insert(function.fname.value.clone(), Rc::new(function.body.clone()));
                }
                String::new()
            }
            Command::ExtendedTest(..) => String::new(),
        })
    }

    fn redirected(&mut self, body: &CompoundCommand, redirects: Option<&ast::RedirectList>, input: &str) -> String {
        let mut streams = Streams::default();
        for redirect in redirects.iter().flat_map(|list| &list.0) {
            self.redirect(redirect, &mut streams);
        }
        let output = self.compound(body, streams.input.as_deref().unwrap_or(input));
        self.close(streams, output)
    }

    fn compound(&mut self, compound: &CompoundCommand, input: &str) -> String {
        match compound {
            CompoundCommand::BraceGroup(group) => return self.list(&group.list, input),
            CompoundCommand::Subshell(inner) => return self.subshell(|shell| shell.list(&inner.list, input)),
            CompoundCommand::ForClause(clause) => self.proving(Proof::Ran, |shell| shell.for_loop(clause)),
            CompoundCommand::WhileClause(clause) | CompoundCommand::UntilClause(clause) => {
                self.repeat(|shell| shell.list(&clause.0, input) + &shell.list(&clause.1.list, ANYTHING));
            }
            CompoundCommand::IfClause(clause) => {
                self.proving(Proof::Ran, |shell| shell.list(&clause.condition, input));
                self.perhaps(|shell| shell.list(&clause.then, input));
                for other in clause.elses.iter().flatten() {
                    let lists = other.condition.iter().chain([&other.body]);
                    self.perhaps(|shell| lists.map(|list| shell.list(list, input)).collect());
                }
            }
            CompoundCommand::CaseClause(clause) => {
                self.text(&clause.value.value);
                self.spend(clause.cases.len());
                for list in clause.cases.iter().filter_map(|case| case.cmd.as_ref()) {
                    self.perhaps(|shell| shell.list(list, input));
                }
            }
            CompoundCommand::Coprocess(coprocess) => {
                self.aside(|shell| shell.command(&coprocess.body, ANYTHING));
                self.scope.jobs += 1;
            }
            // The lexer turns arithmetic into words.
            CompoundCommand::Arithmetic(_) | CompoundCommand::ArithmeticForClause(_) => self.opaque(),
        }
        ANYTHING.to_owned()
    }

    fn for_loop(&mut self, clause: &ast::ForClauseCommand) {
        let mut values: Vec<String> = match &clause.values {
            Some(words) => words.iter().flat_map(|word| self.arguments(&word.value)).collect(),
            None => self.variable("@").split(BREAK).map(str::to_owned).collect(),
        };
        if values.len() > LONGEST_LOOP {
            values = vec![ANYTHING.to_owned()];
        }
        for value in values {
            let turn = |shell: &mut Self| {
                shell.set(&clause.variable_name, &value);
                shell.list(&clause.body.list, ANYTHING)
            };
            if is_literal(&value) {
                turn(self);
            } else {
                self.repeat(turn);
            }
        }
    }

    /// Runs a loop's body, and once more without the values that only hold for its first turn.
    fn repeat(&mut self, turn: impl Fn(&mut Self) -> String) {
        if self.perhaps(&turn) {
            self.perhaps(&turn);
        }
    }

    fn simple(&mut self, command: &ast::SimpleCommand, input: &str) -> String {
        let mut streams = Streams::default();
        let mut words = command.word_or_name.as_ref().map(|name| self.arguments(&name.value)).unwrap_or_default();
        let declares = words.first().is_some_and(|name| listed("export local declare readonly typeset", name));
        let prefix = command.prefix.iter().flat_map(|prefix| &prefix.0).map(|item| (item, true));
        let suffix = command.suffix.iter().flat_map(|suffix| &suffix.0).map(|item| (item, false));
        for (item, is_prefix) in prefix.chain(suffix) {
            match item {
                Item::IoRedirect(redirect) => self.redirect(redirect, &mut streams),
                Item::AssignmentWord(assignment, _) if declares || words.is_empty() => self.assign(assignment),
                Item::AssignmentWord(_, word) if is_prefix => drop(self.text(&word.value)),
                Item::AssignmentWord(_, word) | Item::Word(word) => words.extend(self.arguments(&word.value)),
                Item::ProcessSubstitution(_, inner) => {
                    self.aside(|shell| shell.list(&inner.list, ANYTHING));
                    words.push(PIPE.to_owned());
                }
            }
        }
        let input = streams.input.as_deref().unwrap_or(input);
        let output = match words.first().and_then(|name| self.functions.get(name)).cloned() {
            Some(function) => self.call(&function, &words[1..], input),
            None => self.run(&words, input),
        };
        if let Some((mut git, file)) = self.shown.take().zip(streams.output.as_ref()) {
            git.shown = git.shown.map(|shown| Shown { into: file.anchor().into(), ..shown });
            self.script.git.push(git);
        }
        self.close(streams, output)
    }

    fn call(&mut self, function: &ast::FunctionBody, arguments: &[String], input: &str) -> String {
        let outer = self.variable("@");
        // Its variables may be local, so they are not trusted afterwards.
        self.forgetting(|shell| {
            shell.set("@", &arguments.join(&BREAK.to_string()));
            shell.redirected(&function.0, function.1.as_ref(), input)
        });
        self.set("@", &outer);
        ANYTHING.to_owned()
    }

    fn assign(&mut self, assignment: &ast::Assignment) {
        let value = match &assignment.value {
            AssignmentValue::Scalar(word) => self.text(&word.value),
            AssignmentValue::Array(items) => {
                let items: Vec<String> = items.iter().flat_map(|(_, word)| self.arguments(&word.value)).collect();
                items.join(&BREAK.to_string())
            }
        };
        match &assignment.name {
            AssignmentName::VariableName(name) if !assignment.append => self.set(name, &value),
            AssignmentName::VariableName(name) | AssignmentName::ArrayElementName(name, _) => self.set(name, ANYTHING),
        }
    }
}
