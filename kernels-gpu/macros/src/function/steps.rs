//! The steps of a pipeline, and which of them go together.

use super::params::Kind;
use proc_macro2::Ident;
use quote::format_ident;
use syn::{Error, Expr, Result};

pub const ADAPTERS: [&str; 5] = ["map", "zip", "enumerate", "filter", "filter_map"];
pub const GROUPINGS: [&str; 4] = ["segments", "chunks", "groups", "runs"];
pub const TO_A_VALUE: [&str; 9] = [
    "sum",
    "count",
    "min",
    "max",
    "reduce",
    "min_by_key",
    "max_by_key",
    "any",
    "all",
];
pub const TO_MEMORY: [&str; 11] = [
    "for_each",
    "collect",
    "unzip",
    "inclusive_scan",
    "exclusive_scan",
    "partition",
    "scatter",
    "sort_by",
    "sort_by_key",
    "top_k_by",
    "top_k_by_key",
];
/// The terminals that can take their sources a chunk at a time, unless they follow a grouping.
const STREAMING: &[&str] = TO_MEMORY.split_at(5).0;
/// The terminals at which threads need not work together on each element.
pub const INDEPENDENT: [&str; 7] = ["sum", "count", "any", "all", "for_each", "collect", "unzip"];
const PER_GROUP: &[&str] = TO_A_VALUE.split_at(5).0;
const SCANS: &[&str] = STREAMING.split_at(3).1;

pub fn is_one_of(names: &[&str], method: &Ident) -> bool {
    names.iter().any(|name| method == name)
}

/// Whether a pipeline can take its sources a chunk at a time.
pub fn streams(grouping: Option<&Ident>, terminal: &Ident) -> bool {
    grouping.is_none() && (is_one_of(&TO_A_VALUE, terminal) || is_one_of(STREAMING, terminal))
}

pub fn unknown(method: &Ident) -> String {
    let [adapters, terminals] = [[&ADAPTERS[..], &GROUPINGS], [&TO_A_VALUE, &TO_MEMORY]]
        .map(|names| names.concat().join(", "));
    format!(
        "a pipeline has no `{method}`; its adapters are {adapters}, and its terminals {terminals}"
    )
}

fn terminals_after(grouping: &Ident) -> Vec<&'static str> {
    match is_one_of(&["segments", "chunks"], grouping) {
        true => [PER_GROUP, SCANS].concat(),
        false => PER_GROUP.to_vec(),
    }
}

pub fn after_grouping(grouping: &Ident) -> String {
    format!(
        "`{grouping}` comes after all adapters, and is followed by one of {}",
        terminals_after(grouping).join(", ")
    )
}

pub fn check_terminal(grouping: Option<&Ident>, terminal: &Ident) -> Result<()> {
    match grouping.filter(|grouping| !is_one_of(&terminals_after(grouping), terminal)) {
        Some(grouping) => Err(Error::new_spanned(terminal, after_grouping(grouping))),
        None => Ok(()),
    }
}

/// An argument of a step that the host needs, with its variant of `host::function::Extent`.
pub enum Extent {
    Number(Ident, Box<Expr>),
    /// A parameter, by its place.
    Slice(Ident, usize),
}

impl Extent {
    /// What the first `argument` of `method` is, given the parameter that it names.
    pub fn of(
        method: &Ident,
        argument: &Expr,
        param: Option<(usize, Kind)>,
    ) -> Result<Option<Self>> {
        let number = |variant| {
            Ok(Some(Self::Number(
                format_ident!("{variant}"),
                argument.clone().into(),
            )))
        };
        let slice = |variant, wanted, message| match param {
            Some((index, kind)) if kind == wanted => {
                Ok(Some(Self::Slice(format_ident!("{variant}"), index)))
            }
            _ => Err(Error::new_spanned(argument, message)),
        };
        match method.to_string().as_str() {
            "chunks" => number("Chunks"),
            "groups" => number("Groups"),
            "top_k_by" | "top_k_by_key" => number("Top"),
            "segments" => slice(
                "Offsets",
                Kind::Slice,
                "the offsets are the name of a `&[T]` parameter; its caller can pass a part of a slice",
            ),
            "scatter" => slice(
                "Target",
                Kind::SliceMut,
                "the target is the name of a `&mut [T]` parameter",
            ),
            _ => Ok(None),
        }
    }
}
