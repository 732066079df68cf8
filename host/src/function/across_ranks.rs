//! A call whose sources are distributed over the ranks of an MPI job.

use super::argument::{Argument, Place};
use super::launch::{Compiled, Ready, pass};
use super::target::Outputs;
use crate::distributed::{Ranks, Reduction, Segments, Shard};
use crate::ops::Part;
use crate::slices::job::Column;
use crate::{Buffer, Error, Result, Slice, Stream};
use kernels_gpu::__function::{Algorithm, Pass};
use std::hash::{DefaultHasher, Hasher};

/// How much of an argument that every rank holds whole is compared between them.
const COMPARED_BYTES: usize = 1 << 16;

fn shard<'a>(argument: &Argument<'a>) -> Option<Shard<'a>> {
    match argument.place {
        Ok(Place::Distributed(shard)) => Some(shard),
        _ => None,
    }
}

/// The ranks that hold the arguments, if any is distributed.
#[inline]
pub fn ranks<'a>(arguments: &[Argument<'a>]) -> Option<&'a dyn Ranks> {
    arguments.iter().find_map(shard).map(|shard| shard.ranks)
}

/// Checks that the function is a reduction that writes nothing, and that just its sources are distributed.
pub fn check(
    (ranks, stream): (&dyn Ranks, &Stream),
    compiled: Compiled,
    arguments: &[Argument],
) -> Result<()> {
    let name = compiled.entry.name();
    if !std::ptr::eq(stream, ranks.stream()) {
        return Err(Error::invalid(format!(
            "`{name}` was given a distributed array, so it must run on the cluster's `stream()`"
        )));
    }
    if compiled.needs.algorithm != Algorithm::Reduce {
        return Err(Error::invalid(format!(
            "`{name}` does not end in a value, so it cannot take a distributed array; pass this rank's part, with `local()`"
        )));
    }
    for (position, argument) in (1..).zip(arguments) {
        let is_written = matches!(
            argument.place,
            Ok(Place::Write(_) | Place::Host(Column::InOut(_) | Column::Out(_)))
        );
        let cause = match (argument.is_streamed, shard(argument)) {
            _ if is_written => {
                "is `&mut`, which no call on a distributed array can take; write to this rank's part in a call of its own, with `local_mut()`"
            }
            (true, None) => "is a source, so it must be distributed as the others are",
            (false, Some(_)) => "is indexed or sliced, so every rank must hold all of it",
            _ => continue,
        };
        return Err(Error::invalid(format!(
            "parameter {position} of `{name}` {cause}"
        )));
    }
    Ok(())
}

/// Runs a reduction of `len` elements that has passed [`check`].
pub fn reduce(
    ranks: &dyn Ranks,
    (compiled, len): (Compiled, usize),
    arguments: Vec<Argument>,
    result: &mut [u8],
) -> Result<()> {
    let stream = ranks.stream();
    let columns: Vec<_> = arguments.iter().filter_map(shard).collect();
    let described = (arguments.iter()).map(|argument| describe(stream, argument));
    let described = (described.collect::<Result<Vec<_>>>()).map_err(|error| ranks.fail(error))?;
    let copies = (arguments.iter()).map(|argument| match &argument.place {
        Ok(Place::Host(column)) => stream.upload(column.bytes()).map(Some),
        _ => Ok(None),
    });
    let copies: Vec<Option<Buffer<u8>>> =
        (copies.collect::<Result<_>>()).map_err(|error| ranks.fail(error))?;
    let ready: Vec<_> = (arguments.into_iter().zip(&copies))
        .map(|(argument, copy)| Ready {
            place: match copy {
                Some(copy) => Some(Place::Read(copy.as_slice())),
                None => argument.place.ok().filter(|_| !argument.is_streamed),
            },
            element_bytes: argument.element_bytes,
            is_streamed: argument.is_streamed,
        })
        .collect();
    let launch = |segments: Segments| {
        let (reduce, columns) = (segments.plan, segments.columns.iter().copied());
        let part = Part {
            start: segments.elements.start,
            len: segments.elements.len(),
            whole_len: len,
        };
        let outputs = Outputs {
            words: Some(segments.result.cast()?),
            ..Outputs::default()
        };
        compiled.launch_once(
            stream,
            (
                Pass {
                    reduce,
                    ..pass(part)
                },
                reduce.shape(),
            ),
            [Some(segments.scratch), None],
            (&ready, columns.map(Slice::region)),
            &outputs,
        )
    };
    let reduction = Reduction {
        columns: &columns,
        plan: compiled.needs.reduce_plan(len).0,
        words: compiled.needs.words,
        launch: &launch,
    };
    // A name alone may stand for several functions.
    let Compiled { module, entry, .. } = compiled;
    let (name, id, described) = (entry.name(), entry.id(), described.join(", "));
    let call = format!("{module}::{name}({described}), which is kernel {id:x}");
    ranks.reduce(call, reduction, result)
}

/// An argument in words, which differ if the ranks pass different ones.
fn describe(stream: &Stream, argument: &Argument) -> Result<String> {
    let compared = (argument.len * argument.element_bytes).min(COMPARED_BYTES);
    let start = match argument.place.as_ref().map_err(Error::clone)? {
        Place::Distributed(shard) => return Ok(format!("array {}", shard.number)),
        Place::Value(words, None) => return Ok(format!("the words {words:x?}")),
        Place::Value(_, Some(words)) => {
            return Ok(format!("the words {:x?}", stream.download(*words)?));
        }
        Place::Host(column) => column.bytes()[..compared].to_vec(),
        Place::Read(slice) => stream.download(slice.slice(..compared)?)?,
        Place::Write(slice) => stream.download(slice.as_slice().slice(..compared)?)?,
    };
    let mut hasher = DefaultHasher::new();
    hasher.write(&start);
    Ok(format!(
        "{} elements with the hash {:x}",
        argument.len,
        hasher.finish()
    ))
}
