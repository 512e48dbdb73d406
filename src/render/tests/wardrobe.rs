//! What outfits cost, and that merging them changes nothing.

use super::*;

fn draw_calls(engine: &mut Engine, count: u64) -> usize {
    engine.populate(Some(count), false).unwrap();
    run(engine, 1);
    engine.counts().main.draw_calls
}

#[test]
fn draw_calls_follow_the_wardrobe_and_not_the_crowd() {
    let mut engine = Engine::load("wardrobe", &Options::default().no_shortcuts()).unwrap();
    let few = draw_calls(&mut engine, 300);
    assert_eq!(few, draw_calls(&mut engine, 5000));
    assert!(few <= 40 && engine.assets()[0].wardrobe.outfit_count() > 1000);
}

const UNIFORM: &str = r#"
    render.shadows.resolution = 256
    crowds = [{ count = 4, play = "Walk" }]
    [characters.guard]
    model = "cast/citizen.glb"
    [characters.guard.slots]
    body = "cast/citizen.glb#Body"
    head = "cast/wardrobe.glb#Hat_Cap"
    top = "cast/wardrobe.glb#Top_Sweater"
    legs = "cast/wardrobe.glb#Legs_Trousers"
    hand = { part = "cast/props.glb#Cup", socket = "RightGrip" }"#;

#[test]
fn one_outfit_is_one_draw_call_and_looks_as_its_parts_do() {
    // Under MSAA, where a pixel is shaded may depend on which of its samples earlier draws have hidden.
    let options = Options::default().size(200, 120).no_shortcuts().set("render.msaa=1");
    let [mut merged, mut parts] =
        ["true", "false"].map(|merge| scene(UNIFORM, &options.clone().set(format!("render.merge={merge}"))));
    assert_eq!((draw_calls(&mut merged, 4), draw_calls(&mut parts, 4)), (1, 5));
    assert_eq!(merged.counts().main.triangles, parts.counts().main.triangles);
    for gpu in gpus().iter() {
        assert!(picture(gpu, &mut merged, 0) == picture(gpu, &mut parts, 0));
    }
}
