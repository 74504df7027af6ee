//! Bit counts against the digits of a value written in binary.

use fastrand::Rng;
use warpfold::{BitCount, DType};

use crate::support::{Data, Nulls, Target, Value, any_value, bits_of, check, sized, upload_slice};

fn reference(value: &Value, width: usize, count: BitCount) -> Value {
    let all_digits = format!("{:0128b}", value.bits());
    let digits = &all_digits[128 - width..];
    Value::Int(match count {
        BitCount::Ones => digits.matches('1').count(),
        BitCount::LeadingZeros => width - digits.trim_start_matches('0').len(),
        BitCount::TrailingZeros => width - digits.trim_end_matches('0').len(),
    } as i128)
}

pub fn counts(target: &Target, signed: DType, unsigned: DType) {
    let (engine, width) = (target.engine(), bits_of(signed));
    let rng = &mut Rng::with_seed(width.into());
    for dtype in [signed, unsigned] {
        for (random, offset, nulls) in
            [(0, 0, Nulls::NoMask), (sized(70_001, 300), 3, Nulls::Percent(10))]
        {
            let patterns = (0..width).flat_map(|bit| [1 << bit, !(1 << bit)]).chain([0, -1]);
            let mut values: Vec<_> = patterns.map(|bits| Value::from_bits(dtype, bits)).collect();
            values.extend((0..random).map(|_| any_value(rng, dtype)));
            let input = Data { valid: nulls.mask(rng, values.len()), dtype, values };
            let column = upload_slice(engine, &input, offset, false);
            for count in [BitCount::Ones, BitCount::LeadingZeros, BitCount::TrailingZeros] {
                let wanted =
                    input.map(DType::INT32, |value| reference(value, width as usize, count));
                let what = format!("{count:?} of {input} at offset {offset}");
                check(engine, engine.count_bits(&column, count), &wanted, Some(&input), what);
            }
        }
    }
}
