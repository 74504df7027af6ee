//! Reading the files in `tests/queries`, whose steps become the form in which Java sends a plan.

use warpfold::query::Type;
use warpfold::query::wire::{Item, write_schema};
use warpfold::{DType, HostColumn};

use crate::support::schema;

pub fn node(name: &str, rest: impl IntoIterator<Item = Item>) -> Item {
    Item::List([Item::Bytes(name.into())].into_iter().chain(rest).collect())
}

pub fn read_type(word: &str) -> Type {
    match word.split(':').collect::<Vec<_>>()[..] {
        ["BOOL"] => Type::BOOLEAN,
        ["INT"] => Type::INT,
        ["LONG"] => Type::LONG,
        ["FLOAT"] => Type::FLOAT,
        ["DOUBLE"] => Type::DOUBLE,
        ["STRING"] => Type::STRING,
        ["DATE"] => Type::DATE,
        ["TIMESTAMP"] => Type::TIMESTAMP,
        ["DECIMAL", digits, scale] => {
            Type::decimal(digits.parse().unwrap(), scale.parse().unwrap()).unwrap()
        }
        _ => panic!("unknown type {word}"),
    }
}

pub fn read_column(ty: &Type, words: &[&str]) -> HostColumn {
    let texts = words.iter().map(|&word| if word == "N" { "0" } else { word });
    let integers = || texts.clone().map(|text| text.replace('.', "").parse::<i128>().unwrap());
    let floats = || texts.clone().map(|text| text.parse::<f64>().unwrap());
    let dtype = ty.dtype();
    match dtype.element().map(|element| element.width()) {
        None => HostColumn::from_strings(texts.clone()),
        _ if dtype == DType::FLOAT64 => {
            HostColumn::from_values(dtype, &floats().collect::<Vec<_>>())
        }
        _ if dtype == DType::FLOAT32 => {
            HostColumn::from_values(dtype, &floats().map(|of| of as f32).collect::<Vec<_>>())
        }
        Some(1) => {
            HostColumn::from_values(dtype, &integers().map(|of| of as u8).collect::<Vec<_>>())
        }
        Some(4) => {
            HostColumn::from_values(dtype, &integers().map(|of| of as i32).collect::<Vec<_>>())
        }
        Some(8) => {
            HostColumn::from_values(dtype, &integers().map(|of| of as i64).collect::<Vec<_>>())
        }
        Some(_) => HostColumn::from_values(dtype, &integers().collect::<Vec<_>>()),
    }
    .with_validity(|row| words[row] != "N")
}

enum Tree {
    Word(String),
    List(Vec<Tree>),
}

fn trees<'a>(words: &mut impl Iterator<Item = &'a str>) -> Vec<Tree> {
    let next = || match words.next()? {
        ")" => None,
        "(" => Some(Tree::List(trees(words))),
        word => Some(Tree::Word(word.into())),
    };
    std::iter::from_fn(next).collect()
}

pub fn read_step(line: &str) -> Item {
    let spaced = line.replace('(', " ( ").replace(')', " ) ");
    match &trees(&mut spaced.split_whitespace())[..] {
        [Tree::Word(step), Tree::Word(rows)] if step == "limit" => node(step, [number(rows)]),
        [Tree::Word(step), Tree::Word(name), value] if step == "with_column" => {
            node(step, [Item::Bytes(name.as_str().into()), expr(value)])
        }
        [Tree::Word(step), Tree::List(keys), results @ ..] if step == "aggregate" => {
            let keys = Item::List(keys.iter().map(expr).collect());
            node(step, [keys].into_iter().chain(results.iter().map(expr)))
        }
        [Tree::Word(step), rest @ ..] => node(step, rest.iter().map(expr)),
        _ => panic!("not a step: {line}"),
    }
}

pub fn number(word: &str) -> Item {
    word.parse().map_or(Item::Null, Item::Integer)
}

fn type_item(ty: Type) -> Item {
    let Item::List(fields) = write_schema(&schema(&[("", ty)])) else { unreachable!() };
    let Item::List(field) = &fields[0] else { unreachable!() };
    field[1].clone()
}

fn expr(tree: &Tree) -> Item {
    let literal = |ty, value| node("literal", [type_item(ty), value]);
    let text = |word: &str| Item::Bytes(word.into());
    let (name, rest) = match tree {
        Tree::Word(word) => {
            return match (word.parse::<i32>(), word.parse::<f64>(), word.strip_prefix('\'')) {
                (Ok(value), ..) => literal(Type::INT, Item::Integer(value.into())),
                (_, Ok(value), _) => literal(Type::DOUBLE, Item::Float(value)),
                (.., Some(quoted)) => literal(Type::STRING, text(quoted.trim_end_matches('\''))),
                _ => node("column", [text(word)]),
            };
        }
        Tree::List(list) => match &list[..] {
            [Tree::Word(name), rest @ ..] => (name.as_str(), rest),
            _ => panic!("a call starts with a name"),
        },
    };
    let ordered = |descending, nulls_first, of| {
        node("ordered", [Item::Integer(descending), Item::Integer(nulls_first), expr(of)])
    };
    match (name, rest) {
        ("as", [Tree::Word(name), value]) => node("alias", [text(name), expr(value)]),
        ("cast", [Tree::Word(ty), value]) => node("cast", [type_item(read_type(ty)), expr(value)]),
        ("desc", [value]) => ordered(1, 0, value),
        ("desc_nulls_first", [value]) => ordered(1, 1, value),
        ("nulls_last", [value]) => ordered(0, 0, value),
        ("over", [function, Tree::List(keys), Tree::List(order), frame @ ..]) => {
            let frame = match frame {
                [Tree::Word(unit), Tree::Word(start), Tree::Word(end)] => {
                    node(unit, [number(start), number(end)])
                }
                _ => Item::Null,
            };
            let arguments = [function].into_iter().chain(keys).chain(order).map(expr);
            node("over", [Item::Integer(keys.len() as i128), frame].into_iter().chain(arguments))
        }
        _ => node("call", [text(name)].into_iter().chain(rest.iter().map(expr))),
    }
}
