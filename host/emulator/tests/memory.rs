//! `Memory` against a plain vector, at every alignment.

use host_emulator::Memory;

#[test]
fn agrees_with_a_vector() {
    const LEN: usize = 10_001;
    let mut random = fastrand::Rng::with_seed(1);
    let (memory, mut model) = (Memory::new(LEN).unwrap(), vec![0; LEN]);
    for round in 0..3000 {
        let len = random.usize(..=if round % 4 == 0 { LEN } else { 20 });
        let [to, from] = [(); 2].map(|()| random.usize(..=LEN - len));
        match round % 3 {
            0 => {
                random.fill(&mut model[to..][..len]);
                memory.write(to, &model[to..][..len]);
            }
            1 => {
                model[to..][..len].fill(round as u8);
                memory.fill(to, len, round as u8);
            }
            _ => {
                model.copy_within(from..from + len, to);
                memory.copy_from(to, &memory, from, len);
            }
        }
        for range in [from..from + len, 0..LEN] {
            let mut read = vec![0; range.len()];
            memory.read(range.start, &mut read);
            assert!(read == model[range], "round {round}");
        }
    }
}

#[test]
fn an_impossible_size_is_refused() {
    assert!(Memory::new(usize::MAX).is_none());
    assert!(Memory::new(1 << 60).is_none());
}
