use proftune::cache::{*,config::*};
fn main(){ let a:Vec<String>=std::env::args().collect(); let s=if a[3]=="-"{None}else{Some(Settings::read(&a[3]).unwrap())};
 if a[1]=="record"{ let o=record(&Program::new(&a[4],&a[5..]),&a[2],&s.unwrap_or_default(),&mut proftune::progress::ignore).unwrap(); if o.exit_status!=0||o.unreached.is_some(){eprintln!("{o:?}");} }
 else if a[1]=="run"{ run(&Program::new(&a[4],&a[5..]),&s.unwrap_or_default(),&mut proftune::progress::ignore).unwrap();}
 else { let t=std::time::Instant::now(); let r=Recording::open(&a[2]).unwrap().replay(s.as_ref(),&mut proftune::progress::ignore).unwrap(); let e=t.elapsed();
  if std::env::var("V").is_ok(){for f in &r.files{for (k,c) in &f.by_kind{println!("K {} {} {} {} {} {} {}",k.number(),c.misses,c.bytes_read,c.writes,c.bytes_written,c.peak_size,c.reloads);}} println!("R {}",r.resident_bytes);}
  println!("{} acc {} miss {} ev {} Mev/s {:.0}", r.files.iter().take(3).map(|f|f.self_check.name()).collect::<Vec<_>>().join(","), r.files.iter().map(|f|f.accesses).sum::<u64>(), r.files.iter().map(|f|f.total.misses).sum::<u64>(), r.events, r.events as f64/e.as_secs_f64()/1e6); }
}
