//! The Mersenne Twister, MT19937. Its state is public, because `Marshal` writes that for a `Random`.

pub const WORDS: usize = 624;
const MIDDLE: usize = 397;

#[derive(Clone)]
pub struct Twister {
    pub state: [u32; WORDS],
    /// How many words of the state have been drawn. With all of them, the next draw renews it.
    pub drawn: usize,
}

fn spread(word: u32, factor: u32) -> u32 {
    (word ^ word >> 30).wrapping_mul(factor)
}

impl Twister {
    pub fn new(seed: u32) -> Twister {
        let mut state = [seed; WORDS];
        for index in 1..WORDS {
            state[index] = spread(state[index - 1], 1_812_433_253).wrapping_add(index as u32);
        }
        Twister { state, drawn: WORDS }
    }

    pub fn with_key(key: &[u32]) -> Twister {
        let (mut twister, mut index) = (Twister::new(19_650_218), 1);
        let mut stir = |factor: u32, addend: &dyn Fn(u32) -> u32| {
            let state = &mut twister.state;
            state[index] = (state[index] ^ spread(state[index - 1], factor)).wrapping_add(addend(index as u32));
            index += 1;
            if index == WORDS {
                (state[0], index) = (state[WORDS - 1], 1);
            }
        };
        for (word, place) in key.iter().zip(0..).cycle().take(WORDS.max(key.len())) {
            stir(1_664_525, &|_| word.wrapping_add(place));
        }
        (1..WORDS).for_each(|_| stir(1_566_083_941, &u32::wrapping_neg));
        twister.state[0] = 1 << 31;
        twister
    }

    #[inline]
    pub fn next_u32(&mut self) -> u32 {
        if self.drawn >= WORDS {
            self.renew();
        }
        let mut word = self.state[self.drawn];
        self.drawn += 1;
        word ^= word >> 11;
        word ^= word << 7 & 0x9D2C_5680;
        word ^= word << 15 & 0xEFC6_0000;
        word ^ word >> 18
    }

    fn renew(&mut self) {
        let wrapped = |index: usize| if index < WORDS { index } else { index - WORDS };
        for index in 0..WORDS {
            let joined = self.state[index] & 1 << 31 | self.state[wrapped(index + 1)] & u32::MAX >> 1;
            self.state[index] = self.state[wrapped(index + MIDDLE)] ^ joined >> 1 ^ ((joined & 1) * 0x9908_B0DF);
        }
        self.drawn = 0;
    }
}
