#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    soundstage_fuzz::criteria(input);
});
