use warpfold::{DType, Engine, HostColumn, OnOverflow, RoundMode, Settings};

fn main() -> warpfold::Result<()> {
    let engine = Engine::new(&Settings::from_env()?)?;
    let prices = engine.upload(&HostColumn::from_values(DType::FLOAT64, &[1.005, 2.5]))?;
    let rounded = engine.round(&prices, 2, RoundMode::HalfUp, OnOverflow::Wrap)?;
    assert_eq!(engine.download(&rounded)?.values::<f64>(), [1.01, 2.5]);
    println!("Rounded from Rust on: {}", engine.describe());
    Ok(())
}
