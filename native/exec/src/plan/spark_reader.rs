//! Which files Spark's own reader is known to read as ours does. Ours accepts more.

use warpfold_core::dtype::Family;
use warpfold_core::expr::{Field, Type};
use warpfold_core::{DType, Result, TypeId, unsupported};
use warpfold_parquet::{Footer, Typing, same_name};

pub struct SparkReader {
    pub is_case_sensitive: bool,
    /// Whether it reads a number as a wider one.
    pub widens: bool,
    /// Whether it takes the dates of other writers as they are.
    pub trusts_calendars: bool,
}

/// A column of a file as Spark types it, and as it is stored.
type Found<'a> = (&'a Type, &'a Type);

impl SparkReader {
    pub fn check(&self, footer: &Footer, wanted: &[Field]) -> Result<()> {
        let [typed, stored] = [Typing::Spark, Typing::Cudf].map(|typing| footer.fields(typing));
        for field in wanted {
            let is_alike = match matches(&typed, field)[..] {
                [] => field.name.is_ascii(),
                _ => self.reads_field(footer, [&typed, &stored], field),
            };
            if !is_alike {
                let (file, Field { name, ty }) = (footer.name(), field);
                return Err(unsupported!("{file}: Spark may read {name:?} as {ty} in another way"));
            }
        }
        Ok(())
    }

    fn reads_field(&self, footer: &Footer, [typed, stored]: [&[Field]; 2], wanted: &Field) -> bool {
        let [at] = matches(typed, wanted)[..] else { return false };
        let ignores_case = !self.is_case_sensitive && wanted.name.is_ascii();
        (ignores_case || typed[at].name == wanted.name)
            && self.reads(footer, (&typed[at].ty, &stored[at].ty), &wanted.ty)
    }

    fn reads(&self, footer: &Footer, found @ (typed, stored): Found, wanted: &Type) -> bool {
        if let (Some(found), Some(wanted)) =
            (typed.element().zip(stored.element()), wanted.element())
        {
            return self.reads(footer, found, wanted);
        }
        match typed.dtype() {
            // Releases differ over a struct that lacks fields, so each must be there.
            DType::STRUCT if wanted.dtype() == DType::STRUCT => (wanted.fields().iter())
                .all(|field| self.reads_field(footer, [typed.fields(), stored.fields()], field)),
            DType::STRING => wanted.dtype() == DType::STRING,
            _ if typed != wanted => self.widens && is_narrower(found, wanted),
            _ => typed.family() != Family::Timestamp || self.reads_times(footer, found),
        }
    }

    fn reads_times(&self, footer: &Footer, (typed, stored): Found) -> bool {
        let property = |key| footer.property(&format!("org.apache.spark.{key}"));
        let Some(version) = property("version") else {
            // These are nanoseconds, which Spark refuses, or INT96, which it may shift.
            return self.trusts_calendars && stored.dtype().id() != TypeId::TimestampNanoseconds;
        };
        let may_be_hybrid =
            version < "3.1" || property("legacyDateTime").or(property("legacyINT96")).is_some();
        // Without the writer's zone, Spark takes its JVM's.
        !typed.is_zoned() || !may_be_hybrid || property("timeZone").is_some()
    }
}

fn matches(fields: &[Field], wanted: &Field) -> Vec<usize> {
    (0..fields.len()).filter(|&at| same_name(&fields[at].name, &wanted.name)).collect()
}

fn is_narrower((typed, stored): Found, wanted: &Type) -> bool {
    match (stored.family(), wanted.family(), typed.digits().zip(wanted.digits())) {
        (Family::Float, Family::Float, _) => *wanted == Type::DOUBLE,
        (Family::Integer, Family::Integer, Some((from, to))) => typed == stored && from < to,
        (Family::Decimal, Family::Decimal, Some(((digits, scale), (to_digits, to_scale)))) => {
            scale <= to_scale && digits - scale <= to_digits - to_scale
        }
        _ => false,
    }
}
