//! The launches of a function's kernel.

use super::argument::Place;
use super::extent::Extent;
use super::phases::Phases;
use super::target::Outputs;
use crate::memory::scratch::Author;
use crate::ops::{self, Part};
use crate::runtime::{allocation::Region, launch::Bound};
use crate::{Result, Shape, Slice, SliceMut, Stream};
use bytemuck::Zeroable;
use kernels_gpu::__function::{Algorithm, Needs, Pass};
use kernels_gpu::entry::Entry;
use smallvec::SmallVec;

/// A function's kernel, for one choice of its generic arguments.
#[derive(Clone, Copy)]
pub struct Compiled {
    /// The path of the module that defines the function.
    pub module: &'static str,
    pub entry: &'static Entry,
    pub needs: Needs,
    pub extent: Extent,
}

/// An argument that is ready for the device, or for a chunk's memory to stand in for it.
pub struct Ready<'a> {
    /// `None` for a column of the chunk.
    pub place: Option<Place<'a>>,
    pub element_bytes: usize,
    pub is_streamed: bool,
}

impl Ready<'_> {
    /// The memory of a slice that is on the device whole.
    pub fn bytes(&self) -> Option<Slice<'_, u8>> {
        match &self.place {
            Some(Place::Read(slice)) => Some(*slice),
            Some(Place::Write(slice)) => Some(slice.as_slice()),
            _ => None,
        }
    }

    /// The same for a mutable slice, for the library's kernels to write in the function's stead.
    pub fn target(&self) -> Option<SliceMut<'_, u8>> {
        match &self.place {
            Some(Place::Write(slice)) => Some(slice.alias()),
            _ => None,
        }
    }
}

impl Compiled {
    /// Whether only the device knows the length of the outputs.
    pub fn selects(self) -> bool {
        matches!(
            self.needs.algorithm,
            Algorithm::Select | Algorithm::Partition | Algorithm::Runs
        )
    }

    /// How `len` elements may be cut. Each part of a selection is a selection of its own.
    pub fn cutting(self, len: usize) -> Result<ops::Needs> {
        let (unit, words) = match self.needs.algorithm {
            Algorithm::Map => return Ok(ops::Needs::anywhere(0)),
            Algorithm::Reduce => {
                let (plan, words) = self.needs.reduce_plan(len);
                (plan.chunk_unit(), words)
            }
            Algorithm::Scan | Algorithm::Select => {
                let (plan, words) = ops::scan::within_limit(self.needs.look_back_plan(len))?;
                (plan.chunk_unit(), words)
            }
            _ => unreachable!("the other algorithms stream nothing"),
        };
        Ok(ops::Needs {
            unit,
            scratch_bytes: 8 * words,
        })
    }

    /// Queues the kernel on a `part`, with `columns` for the arguments that have no place.
    pub fn launch(
        self,
        stream: &Stream,
        part: Part,
        (arguments, columns): (&[Ready], &[SliceMut<u8>]),
        outputs: &Outputs,
    ) -> Result<()> {
        let (pass, Part { len, whole_len, .. }) = (pass(part), part);
        let launch = |pass, shape, scratch: [Option<SliceMut<u64>>; 2]| {
            let columns = columns.iter().map(SliceMut::region);
            self.launch_once(
                stream,
                (pass, shape),
                scratch,
                (arguments, columns),
                outputs,
            )
        };
        match self.needs.algorithm {
            Algorithm::Map => launch(pass, self.needs.map_shape(len), [None, None]),
            Algorithm::Reduce => {
                let plan = self.needs.reduce_plan(whole_len);
                ops::reduce::with_scratch(stream, Author::Library, plan, part, |reduce, scratch| {
                    launch(
                        Pass { reduce, ..pass },
                        reduce.shape(),
                        [Some(scratch), None],
                    )
                })
            }
            Algorithm::Scan | Algorithm::Select | Algorithm::Partition => {
                let part = if self.selects() {
                    Part::whole(len)
                } else {
                    part
                };
                let plan = ops::scan::within_limit(self.needs.look_back_plan(part.whole_len))?;
                ops::scan::with_scratch(
                    stream,
                    Author::Library,
                    plan,
                    part,
                    |look_back, scratch| {
                        launch(
                            Pass { look_back, ..pass },
                            look_back.shape(),
                            [Some(scratch), None],
                        )
                    },
                )
            }
            _ => {
                let phases = Phases {
                    stream,
                    needs: self.needs,
                    pass,
                    launch: &launch,
                };
                let slices = arguments
                    .iter()
                    .filter_map(|argument| argument.bytes().map(Slice::region));
                let regions =
                    slices.chain(outputs.buffers.iter().map(|output| output.bytes.region()));
                stream.exclusively(regions, || phases.run(self.extent, arguments))
            }
        }
    }

    /// Binds the arguments of one launch, and queues it.
    pub fn launch_once<'a>(
        self,
        stream: &Stream,
        (pass, shape): (Pass, Shape),
        [scratch, spare]: [Option<SliceMut<u64>>; 2],
        (arguments, mut columns): (&[Ready], impl Iterator<Item = Region<'a>>),
        outputs: &Outputs,
    ) -> Result<()> {
        let Pass {
            start,
            len,
            whole_len,
            ..
        } = pass;
        let words = [
            scratch.as_ref().map(SliceMut::region),
            spare.as_ref().map(SliceMut::region),
            outputs.words.as_ref().map(SliceMut::region),
        ];
        let mut bound = SmallVec::<[_; 16]>::new();
        bound.push(Bound::Value(bytemuck::bytes_of(&pass)));
        bound.extend(words.map(|region| region.map_or(Bound::Empty, Bound::Global)));
        bound.extend(
            outputs
                .buffers
                .iter()
                .map(|output| elements(output.bytes.region(), output.element_bytes)),
        );
        for Ready {
            place,
            element_bytes,
            is_streamed,
        } in arguments
        {
            let whole = match place {
                Some(Place::Value(words, memory)) => {
                    bound.push(Bound::Value(bytemuck::cast_slice(words)));
                    bound
                        .push(memory.map_or(Bound::Empty, |memory| Bound::Global(memory.region())));
                    continue;
                }
                Some(Place::Read(slice)) => slice.region(),
                Some(Place::Write(slice)) => slice.region(),
                Some(Place::Host(_) | Place::Distributed(_)) => {
                    unreachable!("a launch gets only device memory")
                }
                None => {
                    let column = columns.next().expect("a chunk has a column for each");
                    bound.push(elements(column, *element_bytes));
                    continue;
                }
            };
            assert!(!is_streamed || whole.len == whole_len * element_bytes);
            let address = whole.address + (start * element_bytes) as u64;
            let own = Region {
                address,
                len: len * element_bytes,
                ..whole
            };
            bound.push(elements(
                if *is_streamed { own } else { whole },
                *element_bytes,
            ));
        }
        stream.launch_bound(self.entry, shape, &bound)
    }
}

/// The pass over a `part`, with no plan yet.
pub fn pass(part: Part) -> Pass {
    Pass {
        start: part.start,
        len: part.len,
        whole_len: part.whole_len,
        ..Pass::zeroed()
    }
}

/// A region of bytes, as elements of this size.
fn elements(bytes: Region, element_bytes: usize) -> Bound {
    Bound::Global(Region {
        len: bytes.len / element_bytes,
        ..bytes
    })
}
