//! A call of a function: gets its arguments to the device, runs it, and hands its result back.

use super::across_ranks;
use super::argument::{Argument, Place};
use super::extent::Extent;
use super::launch::{Compiled, Ready};
use super::scalar::{Scalar, Words};
use super::target::{Output, Outputs, Target};
use crate::error::same_len;
use crate::ops::Part;
use crate::slices::job::{Column, Job, Summary};
use crate::{Buffer, DeviceValue, Error, Pod, Result, SliceMut, Stream};
use kernels_gpu::__function::{Algorithm, Needs, flat_words, from_words};
use kernels_gpu::entry::Entry;
use smallvec::smallvec;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// The length that all of a function's sources have, and its extent. `lengths` is the user's code.
pub fn common_length<const N: usize>(
    function: &str,
    lengths: impl FnOnce() -> ([(&'static str, Option<usize>); N], Extent),
) -> Result<(usize, Extent)> {
    let (lengths, extent) = catch_unwind(AssertUnwindSafe(lengths)).map_err(|payload| {
        let text = payload.downcast_ref::<&str>().copied();
        let cause = text
            .or(payload.downcast_ref::<String>().map(String::as_str))
            .unwrap_or("no message");
        Error::invalid(format!(
            "`{function}` panicked while it computed a length, a range or a count: {cause}"
        ))
    })?;
    let mut first = None;
    for (source, len) in lengths {
        let len = len.ok_or_else(|| {
            Error::invalid(format!(
                "in `{function}`, the range of `{source}` is outside its slice"
            ))
        })?;
        same_len(*first.get_or_insert((source, len)), (source, len))?;
    }
    Ok((first.map_or(0, |(_, len)| len), extent))
}

/// A function with its arguments.
pub struct Invocation<'a> {
    stream: &'a Stream,
    compiled: Compiled,
    len: usize,
    output_len: usize,
    arguments: Vec<Argument<'a>>,
}

/// Queues the work on a part, given the arguments and the chunk's columns.
type OnPart<'f> = &'f mut dyn FnMut(&Stream, Part, (&[Ready], &[SliceMut<u8>])) -> Result<()>;

#[allow(missing_docs)]
impl<'a> Invocation<'a> {
    /// # Safety
    /// The kernel must be the one that `#[gpu]` made for these arguments, and for the result that is
    /// then asked for. `len` must be the length of each argument that is streamed.
    #[inline]
    pub unsafe fn new(
        stream: &'a Stream,
        (module, function): (&'static str, &'static str),
        kernel: Option<(&'static Entry, Needs)>,
        lengths: Result<(usize, Extent)>,
        arguments: Vec<Argument<'a>>,
    ) -> Result<Self> {
        let checked = lengths.and_then(|(len, extent)| {
            let (entry, needs) = kernel.ok_or_else(|| Error::BadLaunch {
                kernel: function,
                cause: "it is not compiled for these types; list them in #[gpu(T = […])]".into(),
            })?;
            let output_len = extent.output_len(needs.algorithm, len, &arguments)?;
            Ok((
                Compiled {
                    module,
                    entry,
                    needs,
                    extent,
                },
                len,
                output_len,
            ))
        });
        let (compiled, len, output_len) = match across_ranks::ranks(&arguments) {
            None => checked?,
            Some(ranks) => checked
                .and_then(|call| {
                    across_ranks::check((ranks, stream), call.0, &arguments).map(|()| call)
                })
                .map_err(|error| ranks.fail(error))?,
        };
        Ok(Self {
            stream,
            compiled,
            len,
            output_len,
            arguments,
        })
    }

    pub fn for_each(self) -> Result<()> {
        self.run(Outputs::default())
    }

    pub fn value<R: DeviceValue<K>, K>(self) -> Result<R> {
        let (stream, mut words) = (self.stream, Words::from_elem(0, flat_words::<R, K>()));
        let bytes = bytemuck::cast_slice_mut(&mut words);
        if let Some(ranks) = across_ranks::ranks(&self.arguments) {
            across_ranks::reduce(ranks, (self.compiled, self.len), self.arguments, bytes)?;
            return Ok(from_words(&words));
        }
        stream.result_bytes(bytes, |result| {
            self.run(Outputs {
                words: Some(result.cast()?),
                ..Outputs::default()
            })
        })?;
        Ok(from_words(&words))
    }

    pub fn queue<R: DeviceValue<K>, K>(self) -> Result<Scalar<R>> {
        let mut result = Scalar::unset(self.stream)?;
        self.write_to(&mut result)?;
        Ok(result)
    }

    pub fn collect<T: Pod>(self) -> Result<Buffer<T>> {
        let [bytes] = self.new_buffers([size_of::<T>()])?;
        Ok(bytes.into_elements())
    }

    pub fn unzip<A: Pod, B: Pod>(self) -> Result<(Buffer<A>, Buffer<B>)> {
        let [left, right] = self.new_buffers([size_of::<A>(), size_of::<B>()])?;
        Ok((left.into_elements(), right.into_elements()))
    }

    pub fn write_to<R>(self, mut target: impl Target<R>) -> Result<()> {
        self.write_outputs(target.outputs()?)
    }

    fn write_outputs(self, mut outputs: Outputs) -> Result<()> {
        let (stream, selects) = (self.stream, self.compiled.selects());
        for output in &outputs.buffers {
            same_len(
                ("the result", self.output_len),
                ("the target", output.len()),
            )?;
        }
        if !outputs.buffers.is_empty() && outputs.words.is_some() != selects {
            return Err(Error::invalid(match selects {
                true => {
                    "after a filter, `partition` or `runs`, the target needs a place for the count: pass `(&mut buffer, &mut count)`"
                }
                false => "with no filter there is no count to write: pass the buffer alone",
            }));
        }
        if !selects || !self.streams_from_host() {
            return self.run(outputs);
        }
        let sizes: Vec<_> = outputs
            .buffers
            .iter()
            .map(|output| output.element_bytes)
            .collect();
        let (pieces, count) = self.select_in_pieces(&sizes)?;
        for (output, pieces) in outputs.buffers.iter_mut().zip(pieces) {
            join(stream, pieces, (&mut output.bytes).into())?;
        }
        outputs
            .words
            .map_or(Ok(()), |words| stream.fill(words.cast()?, count))
    }

    /// The bytes of each output, whose elements have these `sizes`.
    fn new_buffers<const N: usize>(self, sizes: [usize; N]) -> Result<[Buffer<u8>; N]> {
        let (stream, len, selects) = (self.stream, self.output_len, self.compiled.selects());
        let partitions = self.compiled.needs.algorithm == Algorithm::Partition;
        let buffers = if !selects {
            let mut buffers = allocate(stream, &sizes, len)?;
            self.run(outputs(&mut buffers, &sizes, None))?;
            buffers
        } else if self.streams_from_host() {
            let (pieces, count) = self.select_in_pieces(&sizes)?;
            let mut buffers = allocate(stream, &sizes, count)?;
            for (buffer, pieces) in buffers.iter_mut().zip(pieces) {
                join(stream, pieces, buffer.as_slice_mut())?;
            }
            buffers
        } else {
            let mut buffers = allocate(stream, &sizes, len)?;
            let count: usize = stream
                .value(|count| self.run(outputs(&mut buffers, &sizes, Some(count.cast()?))))?;
            let shorten = |((buffer, size), count)| stream.shortened(buffer, count * size);
            buffers
                .into_iter()
                .zip(sizes)
                .zip([count, if partitions { len - count } else { count }])
                .map(shorten)
                .collect::<Result<_>>()?
        };
        Ok(buffers.try_into().expect("there is one for each size"))
    }

    /// What each part keeps, for each output, and how many items that is. So only those need room.
    fn select_in_pieces(self, sizes: &[usize]) -> Result<(Vec<Vec<Buffer<u8>>>, usize)> {
        let (caller, compiled) = (self.stream, self.compiled);
        let (mut pieces, mut total) = (Vec::from_iter(sizes.iter().map(|_| Vec::new())), 0);
        self.for_each_part(&mut |stream, part, arguments| {
            let mut buffers = allocate(caller, sizes, part.len)?;
            let count: usize = stream.value(|count| {
                compiled.launch(
                    stream,
                    part,
                    arguments,
                    &outputs(&mut buffers, sizes, Some(count.cast()?)),
                )
            })?;
            for ((pieces, buffer), size) in pieces.iter_mut().zip(buffers).zip(sizes) {
                pieces.push(caller.duplicate(buffer.slice(..count * size)?)?);
            }
            total += count;
            Ok(())
        })?;
        Ok((pieces, total))
    }

    fn run(self, outputs: Outputs) -> Result<()> {
        let compiled = self.compiled;
        self.for_each_part(&mut |stream, part, arguments| {
            compiled.launch(stream, part, arguments, &outputs)
        })
    }

    fn streams_from_host(&self) -> bool {
        let is_on_host = |argument: &Argument| matches!(argument.place, Ok(Place::Host(_)));
        self.arguments
            .iter()
            .any(|argument| argument.is_streamed && is_on_host(argument))
    }

    /// Host slices that are only streamed go through in chunks, and the others are copied whole.
    fn for_each_part(self, on_part: OnPart) -> Result<()> {
        let Self {
            stream,
            compiled,
            len,
            arguments,
            ..
        } = self;
        let (mut columns, mut copies, mut ready) =
            (Vec::new(), Vec::new(), Vec::with_capacity(arguments.len()));
        for (
            index,
            Argument {
                place,
                element_bytes,
                is_streamed,
                ..
            },
        ) in arguments.into_iter().enumerate()
        {
            let place = match place? {
                Place::Host(column) if is_streamed => {
                    stream.refuse_to_record("an upload")?;
                    columns.push(column);
                    None
                }
                Place::Host(column) => {
                    copies.push((index, stream.upload(column.bytes())?, column));
                    None
                }
                Place::Distributed(shard) => {
                    let cause = "the ranks wait for each other in a function on distributed arrays, so it cannot be queued: use the plain call";
                    return Err(shard.ranks.fail(Error::invalid(cause)));
                }
                on_device => Some(on_device),
            };
            ready.push(Ready {
                place,
                element_bytes,
                is_streamed,
            });
        }
        let mut ready: Vec<Ready> = ready;
        for (index, copy, _) in &mut copies {
            ready[*index].place = Some(Place::Write(copy.as_slice_mut()));
        }

        if columns.is_empty() {
            on_part(stream, Part::whole(len), (&ready, &[]))?;
        } else {
            // A job takes the columns that it only reads first.
            let mut columns: Vec<_> = columns.into_iter().enumerate().collect();
            columns.sort_by_key(|(_, column)| !matches!(column, Column::In(_)));
            let (places, columns): (Vec<_>, _) = columns.into_iter().unzip();
            let job = Job {
                len,
                needs: compiled.cutting(len)?,
                columns,
                summary: Summary::None,
            };
            job.run(stream.device(), &mut |stream, chunk| {
                let mut columns: Vec<_> = places.iter().zip(chunk.columns).collect();
                columns.sort_by_key(|(place, _)| **place);
                let columns: Vec<_> = columns.into_iter().map(|(_, column)| column).collect();
                on_part(stream, chunk.part, (&ready, &columns))
            })?;
        }
        drop(ready);
        let waits = !copies.is_empty();
        for (_, copy, mut column) in copies {
            column
                .output()
                .map_or(Ok(()), |target| stream.read(&copy, target))?;
        }
        if waits { stream.synchronize() } else { Ok(()) }
    }
}

fn allocate(stream: &Stream, sizes: &[usize], len: usize) -> Result<Vec<Buffer<u8>>> {
    sizes
        .iter()
        .map(|size| stream.device().alloc(len.saturating_mul(*size)))
        .collect()
}

fn outputs<'a>(
    buffers: &'a mut [Buffer<u8>],
    sizes: &[usize],
    words: Option<SliceMut<'a, u32>>,
) -> Outputs<'a> {
    let mut outputs = Outputs {
        words,
        buffers: smallvec![],
    };
    for (buffer, &element_bytes) in buffers.iter_mut().zip(sizes) {
        outputs.buffers.push(Output {
            bytes: buffer.as_slice_mut(),
            element_bytes,
        });
    }
    outputs
}

/// Copies the pieces, one after another, to the front of `target`.
fn join(stream: &Stream, pieces: Vec<Buffer<u8>>, mut target: SliceMut<u8>) -> Result<()> {
    for piece in pieces {
        let (place, rest) = target.split_at(piece.len())?;
        stream.copy(&piece, place)?;
        target = rest;
    }
    Ok(())
}
