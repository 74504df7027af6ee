//! Reads as much of Spark's SQL as the cases need. Operators have no precedence.

use warpfold::Result;
use warpfold::expr::{Expr, Rules, Type};

use super::functions::{Argument, apply, bytes, rules_of, text};
use super::words::{parse_type, parse_value};

pub const OPERATORS: [&str; 20] = [
    "+", "-", "*", "/", "%", "div", "&", "|", "^", "=", "<>", "<", "<=", ">", ">=", "<=>", "and",
    "or", "in", "like",
];

/// An `Err` is the library's refusal. Text that is not understood is a panic.
pub fn parse(sql: &str, columns: &[(String, Expr)], rules: &Rules) -> Result<Expr> {
    let mut parser = Parser { rest: sql, columns, rules };
    let result = parser.expression()?;
    assert!(parser.rest.is_empty(), "{sql}: what is {:?}?", parser.rest);
    Ok(result.expr)
}

struct Parser<'a> {
    rest: &'a str,
    columns: &'a [(String, Expr)],
    rules: &'a Rules,
}

impl<'a> Parser<'a> {
    /// Parentheses, commas and spaces end a word, unless they are in quotes.
    fn peek(&self) -> &'a str {
        let mut is_quoted = false;
        let end = self.rest.find(|character| {
            is_quoted ^= character == '\'';
            !is_quoted && "(), ".contains(character)
        });
        &self.rest[..end.map_or(self.rest.len(), |end| end.max(1))]
    }

    fn word(&mut self) -> &'a str {
        let word = self.peek();
        self.rest = self.rest[word.len()..].trim_start();
        word
    }

    fn takes(&mut self, word: &str) -> bool {
        self.peek() == word && self.word() == word
    }

    fn expect(&mut self, word: &str) {
        assert!(self.takes(word), "{word:?} is missing before {:?}", self.rest);
    }

    fn expression(&mut self) -> Result<Argument<'a>> {
        let left = self.operand()?;
        if !OPERATORS.contains(&self.peek()) {
            return Ok(left);
        }
        let (operator, mut arguments) = (self.word(), vec![left]);
        match operator {
            "in" => arguments.extend(self.list()?),
            _ => arguments.push(self.operand()?),
        }
        if self.takes("escape") {
            arguments.push(self.operand()?);
        }
        apply(operator, &arguments, self.rules).map(Argument::from)
    }

    fn list(&mut self) -> Result<Vec<Argument<'a>>> {
        self.expect("(");
        let mut items = Vec::new();
        while !self.takes(")") {
            items.push(self.expression()?);
            self.takes(",");
        }
        Ok(items)
    }

    fn operand(&mut self) -> Result<Argument<'a>> {
        let mut expr = match self.word() {
            "(" => {
                let inner = self.expression()?;
                self.expect(")");
                inner.expr
            }
            "not" => self.operand()?.expr.not()?,
            "~" => self.operand()?.expr.bit_not()?,
            "case" => self.case()?,
            name @ ("cast" | "try_cast") => self.cast(name)?,
            name if self.peek() == "(" => apply(name, &self.list()?, self.rules)?,
            word => match self.columns.iter().find(|(name, _)| name == word) {
                Some((_, column)) => column.clone(),
                None => return Ok(Argument { expr: literal(word)?, word }),
            },
        };
        if self.rest.starts_with('.') {
            expr = self.word()[1..].split('.').try_fold(expr, |of, name| of.field(name))?;
        }
        Ok(expr.into())
    }

    fn case(&mut self) -> Result<Expr> {
        let mut branches = Vec::new();
        while self.takes("when") {
            let condition = self.expression()?.expr;
            self.expect("then");
            branches.push((condition, self.expression()?.expr));
        }
        let otherwise = self.takes("else").then(|| self.expression()).transpose()?;
        self.expect("end");
        Expr::case(&branches, otherwise.map(|of| of.expr).as_ref(), self.rules)
    }

    fn cast(&mut self, name: &str) -> Result<Expr> {
        self.expect("(");
        let value = if self.takes("null") { None } else { Some(self.expression()?.expr) };
        self.expect("as");
        let mut ty = self.word().to_string();
        while ty.starts_with("DECIMAL") && !ty.ends_with(')') {
            ty += self.word();
        }
        self.expect(")");
        let ty = parse_type(&ty).expect(&ty);
        let rules = rules_of(name, self.rules).1;
        value.map_or_else(|| Expr::null(&ty), |value| value.cast(&ty, &rules))
    }
}

fn literal(word: &str) -> Result<Expr> {
    let integer = |digits, ty| Expr::integer(parse_value(&ty, digits).expect(word).bits(), &ty);
    if word.ends_with('\'') {
        return match word.starts_with('X') {
            true => Expr::binary(&bytes(word)),
            false => Expr::string(text(word)),
        };
    }
    match word.split_at(word.len() - 1) {
        _ if word == "true" || word == "false" => integer(word, Type::BOOLEAN),
        (digits, "Y") => integer(digits, Type::BYTE),
        (digits, "S") => integer(digits, Type::SHORT),
        (digits, "L") => integer(digits, Type::LONG),
        (digits, "F") => Ok(Expr::float(digits.parse().expect(word))),
        (digits, "D") => Ok(Expr::double(digits.parse().expect(word))),
        _ if word.parse::<i32>().is_ok() => integer(word, Type::INT),
        _ => {
            let (whole, fraction) = word.split_once('.').unwrap_or((word, ""));
            let digits = whole.trim_start_matches(['-', '0']).len() + fraction.len();
            integer(word, Type::decimal(digits.max(1) as i32, fraction.len() as i32)?)
        }
    }
}
