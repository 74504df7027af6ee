//! The table that `common/decimal_form.cuh` describes.

use std::fmt::Write;

use num_bigint::BigUint;

/// The exponents in `POWERS_OF_TEN`, either way.
const POWER_RANGE: i32 = 400;

pub(crate) fn powers_of_ten() -> String {
    const BITS: u64 = 256;
    let mut table = format!(
        "constexpr i32 POWER_RANGE = {POWER_RANGE};\n__device__ const u64 POWERS_OF_TEN[] = {{\n"
    );
    for exponent in -POWER_RANGE..=POWER_RANGE {
        let power = BigUint::from(10_u8).pow(exponent.unsigned_abs());
        let two_to = |exponent: u64| BigUint::from(1_u8) << exponent;
        let (numerator, denominator) = match exponent {
            ..0 => (two_to(BITS - 1 + power.bits()), power),
            _ => (&power << BITS, two_to(power.bits())),
        };
        for word in ((numerator + &denominator - 1_u8) / denominator).iter_u64_digits() {
            // Writing to a string cannot fail.
            let _ = write!(table, "{word:#x},");
        }
        table.push('\n');
    }
    table + "};\n"
}
