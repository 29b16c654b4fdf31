//! The columns that Spark keeps in the names of folders, as in `year=2024/city=Oslo`.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use chrono::NaiveDate;
use gyre::{DType, Extension, Field, Kind, PType, Scalar, TimeUnit};
use percent_encoding::percent_decode_str;

use crate::paths::Found;

/// How Spark and Hive spell a null.
const NULL: &str = "__HIVE_DEFAULT_PARTITION__";

pub struct Partition {
    pub field: Field,
    /// One for each file.
    pub values: Vec<Scalar>,
}

/// The partition columns of some files, which must all have the same ones.
pub fn of(files: &[Found]) -> Result<Vec<Partition>> {
    let named =
        |file: &Found| pairs(&file.relative).with_context(|| file.path.display().to_string());
    let pairs = files.iter().map(named).collect::<Result<Vec<_>>>()?;
    let names = |at: usize| pairs[at].iter().map(|(name, _)| name).collect::<Vec<_>>();
    for (at, file) in files.iter().enumerate() {
        ensure!(
            names(at) == names(0),
            "{} is partitioned by {:?}, but {} by {:?}; name the folder of one table",
            files[0].path.display(),
            names(0),
            file.path.display(),
            names(at)
        );
    }
    let column = |(at, name): (usize, &String)| {
        typed(name, &pairs.iter().map(|pairs| &*pairs[at].1).collect::<Vec<_>>())
    };
    Ok(names(0).into_iter().enumerate().map(column).collect())
}

fn pairs(file: &Path) -> Result<Vec<(String, String)>> {
    let decode = |text: &str| anyhow::Ok(percent_decode_str(text).decode_utf8()?.into_owned());
    let folders = file.parent().into_iter().flat_map(Path::iter);
    let pairs = folders.filter(|name| name.as_encoded_bytes().contains(&b'=')).map(|name| {
        let (name, value) =
            name.to_str().and_then(|name| name.split_once('=')).context("not UTF-8")?;
        Ok((decode(name)?, decode(value)?))
    });
    pairs.collect()
}

/// Whole numbers or dates, if that changes the spelling of no value, and else text.
fn typed(name: &str, texts: &[&str]) -> Partition {
    let all_as = |dtype: DType, parse: &dyn Fn(&str) -> Option<Scalar>| {
        let value = |&text: &&str| if text == NULL { Some(Scalar::Null) } else { parse(text) };
        let values = texts.iter().map(value).collect::<Option<_>>()?;
        Some(Partition { field: Field::new(name, dtype), values })
    };
    let whole = |ptype: PType| {
        let (least, most) = ptype.range();
        all_as(DType::primitive(ptype, true), &|text| {
            exactly::<i128>(text).filter(|number| (least..=most).contains(number)).map(Scalar::Int)
        })
    };
    let day = |text: &str| Some(Scalar::Int(exactly::<NaiveDate>(text)?.to_epoch_days().into()));
    whole(PType::I32)
        .or_else(|| whole(PType::I64))
        .or_else(|| all_as(Extension::date(TimeUnit::Days, true).into(), &day))
        .or_else(|| all_as(DType::optional(Kind::Utf8), &|text| Some(Scalar::Utf8(text.into()))))
        .expect("all values are text")
}

fn exactly<T: std::str::FromStr + ToString>(text: &str) -> Option<T> {
    text.parse::<T>().ok().filter(|value| value.to_string() == text)
}
