//! Which of a skill's procedures an agent follows, by how much of each it has done. Only those are judged.

use std::collections::{BTreeMap, BTreeSet};

use super::evidence::Evidence;
use super::skill::Skill;

/// How many of a procedure's expected steps have been tried.
#[derive(Default)]
struct Tally {
    expected: usize,
    tried: usize,
    is_tentative: bool,
}

impl Tally {
    fn percent_tried(&self) -> usize {
        100 * self.tried / self.expected
    }
}

pub struct Tallies<'a> {
    by_procedure: BTreeMap<usize, Tally>,
    main: Option<usize>,
    /// The procedures for which something was done that belongs to them alone.
    begun: &'a BTreeSet<usize>,
}

impl<'a> Tallies<'a> {
    /// `attempts` has the indexes of the steps that were tried.
    pub fn new(skill: &Skill, attempts: &BTreeMap<usize, bool>, begun: &'a BTreeSet<usize>) -> Self {
        let mut by_procedure: BTreeMap<usize, Tally> = BTreeMap::new();
        for (index, step) in skill.steps.iter().enumerate().filter(|(_, step)| step.is_expected()) {
            let Some(procedure) = step.procedure else { continue };
            let tally = by_procedure.entry(procedure).or_default();
            let tells = step.procedure == skill.main_procedure || !step.evidence.iter().all(Evidence::is_incidental);
            tally.expected += 1;
            tally.tried += usize::from(tells && attempts.contains_key(&index));
            tally.is_tentative = step.is_tentative;
        }
        Self { by_procedure, main: skill.main_procedure, begun }
    }

    /// Those that the calls point to. Where a skill names a command in several places, the agent is taken to follow
    /// the procedure that it has got furthest with.
    pub fn followed(&self) -> BTreeSet<usize> {
        let listed = || self.by_procedure.values().filter(|tally| !tally.is_tentative);
        let furthest = listed().map(Tally::percent_tried).max();
        // One call is enough only where no other procedure could have been meant.
        let enough = if self.begun.is_empty() && listed().filter(|tally| tally.tried > 0).count() == 1 { 1 } else { 2 };
        let is_followed = |(procedure, tally): &(&usize, &Tally)| {
            if tally.is_tentative {
                return tally.tried > 0 && tally.tried + 1 >= tally.expected;
            }
            // An agent that does less has likely picked what it needs.
            let has_done_enough = self.main == Some(**procedure) || tally.percent_tried() >= 50;
            let is_furthest = tally.tried >= enough && Some(tally.percent_tried()) == furthest;
            has_done_enough && (self.begun.contains(procedure) || is_furthest)
        };
        self.by_procedure.iter().filter(is_followed).map(|(procedure, _)| *procedure).collect()
    }

    /// The main procedure, unless another has taken its place. What stands before it prepares for it, and what stands
    /// after it takes its place if it was begun, unless more was done of the main one.
    pub fn main_if_due(&self) -> Option<usize> {
        let main = self.main?;
        let tried = |procedure: usize| self.by_procedure.get(&procedure).map_or(0, |tally| tally.tried);
        self.begun.iter().all(|other| *other < main || tried(*other) < tried(main)).then_some(main)
    }
}
