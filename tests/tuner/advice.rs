//! The tuner's advice against its own evidence.

use crate::common::*;
use fastrand::Rng;
use proftune::advice::{Advice, Fact, Facts, Rules, Value};
use std::collections::BTreeSet;

/// Often none or one, since those are where wording goes wrong.
fn count(random: &mut Rng) -> f64 {
    [0.0, 1.0, 10f64.powf(6.0 * random.f64()).floor()][random.usize(..5).min(2)]
}

/// The same, fewer or more.
fn changed(random: &mut Rng, before: f64) -> f64 {
    (before * [1.0, 1.0, 0.0, random.f64(), 2.0][random.usize(..5)]).floor()
}

fn with_numbers<const N: usize>(fact: Fact, fields: [(&'static str, f64); N]) -> Fact {
    fields.into_iter().fold(fact, |fact, (field, value)| fact.with(field, value))
}

fn tuning(random: &mut Rng) -> Fact {
    let [metadata, chunks, is_limited] = [(); 3].map(|()| random.bool());
    let [reloads, first_reads, flushes] = [(); 3].map(|()| count(random));
    let [memory, chunk_memory] = [(); 2].map(|()| 1e6 + 100.0 * count(random));
    let (misses, resident) = (first_reads + reloads + 1.0, memory + chunk_memory);
    let tuned_misses = misses - reloads + if metadata { changed(random, reloads) } else { reloads };
    let over_budget = is_limited && random.bool();
    let fact = Fact::new("tuning", "tuning")
        .with("changed", metadata || chunks)
        .with("metadata_changed", metadata)
        .with("chunks_changed", chunks)
        .with("evicts_on_close", false)
        .with("had_finalists", metadata || chunks)
        .with("latency_is_measured", true)
        .with("over_budget", over_budget)
        .with("caller", ["c", "netcdf"][random.usize(..2)]);
    // A setting is only considered if it saves time or memory.
    let (seconds, bytes) = [(0.5, 2.0 * resident), (1.0, resident / 2.0)][random.usize(..2)];
    let avoids_cliff = !metadata && !chunks && random.bool();
    let fact =
        if avoids_cliff { with_numbers(fact, [("unsafe_seconds", seconds), ("unsafe_bytes", bytes)]) } else { fact };
    let fact =
        if is_limited { fact.with("memory_limit", resident * if over_budget { 0.7 } else { 2.0 }) } else { fact };
    let fields = [
        ("metadata_memory", memory),
        ("tuned_metadata_memory", changed(random, memory)),
        ("chunk_memory", chunk_memory),
        ("tuned_chunk_memory", changed(random, chunk_memory)),
        ("resident_bytes", resident),
        ("seconds", 1.0),
        ("tuned_seconds", 0.1 + random.f64()),
        ("misses", misses),
        ("tuned_misses", tuned_misses),
        ("header_misses", count(random).min(misses)),
        ("reads", misses),
        ("tuned_reads", tuned_misses),
        ("bytes_read", 512.0 * misses),
        ("tuned_bytes_read", 512.0 * tuned_misses),
        ("reloads", reloads),
        ("open_files", 1.0 + count(random)),
        ("flushes", flushes),
        ("flushed", 3.0 * flushes),
        ("flush_seconds", flushes * 1.2e-5),
        ("read_latency", [0.0, 1e-3][random.usize(..2)]),
        ("write_latency", [0.0, 1e-3][random.usize(..2)]),
    ];
    with_numbers(fact, fields)
}

fn entries(random: &mut Rng, role: &str) -> Fact {
    let (reloads, writes, size) = (count(random), count(random), [512.0, 3e7][random.usize(..2)]);
    let fact = Fact::new("cache_entries", role).with("role", role).with("entry", "heap").with("entries", "heaps");
    let fields = [
        ("reloads", reloads),
        ("tuned_reloads", changed(random, reloads)),
        ("writes", writes),
        ("tuned_writes", changed(random, writes)),
        ("bytes_reloaded", reloads * size),
        ("largest_entry", reloads.min(1.0) * size),
    ];
    with_numbers(fact, fields)
}

fn growth(random: &mut Rng) -> Fact {
    let epochs = count(random);
    let grown = changed(random, epochs).min(epochs);
    let fields = [
        ("max_size", 33554432.0),
        ("reached", [2097152.0, 33554432.0][random.usize(..4) / 3]),
        ("epochs", epochs),
        ("epochs_grown", grown),
        ("epochs_content", changed(random, epochs - grown).min(epochs - grown)),
        ("epoch_length", 50000.0),
        ("accesses", 50000.0 * epochs + 7.0),
        ("hit_rate", 0.5 + random.f64() / 2.0),
        ("lower_hr_threshold", 0.9),
    ];
    let fact = Fact::new("cache_growth", "growth").with("fixed", random.u8(..8) == 0);
    with_numbers(fact.with("can_grow", random.u8(..8) > 0), fields)
}

fn dataset(random: &mut Rng) -> Fact {
    let (chunk, files) = ([4096.0, 4e6][random.usize(..2)], [1.0, 20.0][random.usize(..2)]);
    let chunks = files * (1.0 + count(random));
    let [reads, writes] = [(); 2].map(|()| chunks * [0.0, 1.0, 1.0, 5.0][random.usize(..4)]);
    let tuned_reads = changed(random, reads);
    let fields = [
        ("opens", files * [1.0, 10.0][random.usize(..2)]),
        ("file_opens", files),
        ("chunk_bytes", chunk),
        ("cache_bytes", 1048576.0),
        ("cache_slots", 521.0),
        ("bytes_wanted", changed(random, reads * chunk)),
        ("bytes_touched", chunks * chunk),
        ("reads", reads),
        ("writes", writes),
        ("tuned_reads", tuned_reads),
        ("bytes_read", reads * chunk),
        ("tuned_bytes_read", tuned_reads * chunk),
        ("bytes_written", writes * chunk),
        ("seconds", random.f64()),
        ("tuned_seconds", random.f64()),
    ];
    let shapes = [("dataset", "/a"), ("chunk", "8x8"), ("selection", "1x64"), ("better_chunk", "1x64")];
    let fact = Fact::new("chunked_dataset", "dataset").with("is_filtered", random.bool()).with("is_costliest", true);
    with_numbers(shapes.into_iter().fold(fact, |fact, (field, text)| fact.with(field, text)), fields)
}

/// Whether the numbers show what the advice says.
fn is_borne_out(advice: &Advice, facts: &Facts) -> bool {
    let of = |fact: &str, field: &str| match facts.get(fact).and_then(|fact| fact.get(field)) {
        Some(Value::Number(number)) => *number,
        other => panic!("{fact}.{field} is {other:?}"),
    };
    let falls = |fact: &str, field: &str| of(fact, &format!("tuned_{field}")) < of(fact, field);
    let is_repeated = |field: &str| of("dataset", field) > of("dataset", "bytes_touched");
    let claims: [(&str, &dyn Fn() -> bool); 14] = [
        ("header of every variable", &|| of("tuning", "header_misses") >= 50.0),
        ("cut the predicted time", &|| of("tuning", "unsafe_seconds") < of("tuning", "seconds")),
        ("cut the memory", &|| of("tuning", "unsafe_bytes") < of("tuning", "resident_bytes")),
        ("read again", &|| falls("slowest", "reloads")),
        ("pushed out", &|| falls("slowest", "writes")),
        ("larger in memory", &|| falls("tuning", "metadata_memory")),
        ("needs no more reads", &|| of("tuning", "tuned_misses") <= of("tuning", "misses")),
        ("costs more than reading", &|| falls("tuning", "seconds")),
        ("held that at", &|| of("growth", "hit_rate") >= of("growth", "lower_hr_threshold")),
        ("no entry is read twice", &|| of("tuning", "reloads") == 0.0),
        ("lost at each close", &|| of("dataset", "opens") > of("dataset", "file_opens")),
        ("times over. The program", &|| is_repeated("bytes_read") || is_repeated("bytes_written")),
        ("and are read in", &|| of("dataset", "reads") > 0.0),
        ("a read took", &|| of("tuning", "read_latency") > 0.0),
    ];
    claims.iter().all(|(words, holds)| !advice.message.contains(words) || holds())
}

#[test]
fn no_advice_contradicts_its_evidence() {
    let (mut random, rules, mut seen) = (Rng::with_seed(15), Rules::builtin().unwrap(), BTreeSet::new());
    for _ in 0..3000 {
        let (random, mut facts) = (&mut random, Facts::default());
        facts.extend([tuning(random), entries(random, "slowest"), entries(random, "largest")]);
        facts.extend([growth(random), dataset(random)]);
        for advice in rules.advise(&facts).unwrap().advice {
            let is_senseless = [" 0 ", " -", "unknown", " 1 times", " 1.00 times", " 1 pieces"];
            let message = advice.message.replace("--", "");
            assert!(!is_senseless.iter().any(|words| message.contains(words)), "{advice:?}\n{facts:?}");
            assert!(advice.gain.is_none_or(|gain| gain >= 0.0), "{advice:?}\n{facts:?}");
            assert!(is_borne_out(&advice, &facts), "{advice:?}\n{facts:?}");
            seen.insert(advice.rule);
        }
    }
    let expected = "cache_too_large cache_entry_too_large cache_too_small cache_already_right chunk_cache_too_small \
        chunk_cache_too_large dataset_reopened chunk_shape frequent_flushes each_entry_read_once slow_storage \
        gain_not_safe";
    assert!(expected.split(' ').all(|rule| seen.contains(rule)), "{seen:?}");
}

/// netCDF gives each row of such a table a chunk, so nearly every miss is on the index of chunks.
#[test]
fn a_netcdf_table_of_one_variable_is_not_told_to_have_fewer() {
    let making = "import netCDF4, numpy
with netCDF4.Dataset('data.nc', 'w') as f:
    f.createDimension('row', None), f.createDimension('part', 6)
    table = f.createVariable('table', 'i2', ('row', 'part'))
    for start in range(0, 60000, 1000): table[start:start + 1000] = numpy.ones((1000, 6))";
    let reading = "import netCDF4
with netCDF4.Dataset('data.nc') as f:
    for start in range(0, 60000, 1000): f['table'][start:start + 1000]";
    let (folder, python) = (Folder::new(), scipy_python());
    folder.run(&[&python, "-c", making]);
    let tuning = folder.json("tune --no-verify", &[&python, "-c", reading]);
    assert!(tuning["baseline"]["misses"].as_u64().unwrap() > 1000);
    let advice = tuning["advice"].to_string();
    assert!(!advice.contains("variable") && !advice.contains("thrashes"), "{advice}");
}

#[test]
fn no_gain_exceeds_the_time_spent_in_hdf5() {
    let (folder, workload) = (Folder::new(), system_library().workload("vlen_strings", 2));
    let tuning = folder.json("tune --no-verify", &folder.prepare(&workload, None));
    let spent = ["codec", "storage", "library"].map(|part| tuning["explanation"]["time"][part].as_f64().unwrap());
    let gain = tuning["advice"][0]["gain_seconds"].as_f64().unwrap();
    assert!(0.0 < gain && gain <= spent.iter().sum(), "{gain} of {spent:?}");
}
