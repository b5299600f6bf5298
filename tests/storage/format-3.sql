BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('3');
CREATE TABLE imported_values (
	owner VARCHAR NOT NULL, 
	field VARCHAR NOT NULL, 
	source VARCHAR NOT NULL, 
	value TEXT NOT NULL, 
	exported_at FLOAT NOT NULL, 
	PRIMARY KEY (owner, field, source)
);
INSERT INTO "imported_values" VALUES('a6d24e4f4341','note None','d7dc3cc7b4eb','Whole',0.0);
INSERT INTO "imported_values" VALUES('a6d24e4f4341','note 1','d7dc3cc7b4eb','Step',0.0);
INSERT INTO "imported_values" VALUES('a6d24e4f4341','title','d7dc3cc7b4eb','case: Which is most likely?',0.0);
INSERT INTO "imported_values" VALUES('d7dc3cc7b4eb','name','d7dc3cc7b4eb','Talk',0.0);
INSERT INTO "imported_values" VALUES('d7dc3cc7b4eb','runs','d7dc3cc7b4eb','a6d24e4f4341',0.0);
CREATE TABLE members (
	session VARCHAR NOT NULL, 
	run VARCHAR NOT NULL, 
	position INTEGER NOT NULL, 
	PRIMARY KEY (session, run)
);
INSERT INTO "members" VALUES('d7dc3cc7b4eb','a6d24e4f4341',1);
CREATE TABLE notes (
	run VARCHAR NOT NULL, 
	step INTEGER NOT NULL, 
	text TEXT NOT NULL, 
	PRIMARY KEY (run, step)
);
INSERT INTO "notes" VALUES('a6d24e4f4341',-1,'Whole');
INSERT INTO "notes" VALUES('a6d24e4f4341',1,'Step');
CREATE TABLE run_media (
	run VARCHAR NOT NULL, 
	name VARCHAR NOT NULL, 
	PRIMARY KEY (run, name)
);
CREATE TABLE run_uploads (
	run VARCHAR NOT NULL, 
	name VARCHAR NOT NULL, 
	PRIMARY KEY (run, name)
);
CREATE TABLE runs (
	id VARCHAR NOT NULL, 
	created DATETIME NOT NULL, 
	kind VARCHAR NOT NULL, 
	title VARCHAR NOT NULL, 
	outcome VARCHAR NOT NULL, 
	record TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "runs" VALUES('a6d24e4f4341','2027-01-04 01:59:43.342463','minds','case: Which is most likely?','(b) Felix is hindering Noor 98.6% · w2s','{"version":1,"release":"0.3.0","id":"a6d24e4f4341","created":"2027-01-04T01:59:43.342463Z","parent":null,"change":null,"case":{"id":"case","question":"Felix moved the stapler to the desk. Noor asked Felix for the stapler.\nFelix told Noor that the stapler is in the bin.\nWhich is most likely? (a) Felix is helping Noor (b) Felix is hindering Noor","video":null,"answer":null,"task":null,"group":null,"clip_start_time":null,"clip_end_time":null,"last_step":null},"seconds":0.023009568999896146,"result":{"kind":"minds","reading":{"lines":[{"role":"story","text":"Felix moved the stapler to the desk.","span":[0,36],"statements":[{"verb":"put","args":["felix","stapler","desk"],"negated":false}],"confidence":null,"edited":false},{"role":"story","text":"Noor asked Felix for the stapler.","span":[37,70],"statements":[{"verb":"ask","args":["noor","felix","stapler"],"negated":false}],"confidence":null,"edited":false},{"role":"story","text":"Felix told Noor that the stapler is in the bin.","span":[71,118],"statements":[{"verb":"tell","args":["felix","noor","stapler","bin"],"negated":false}],"confidence":null,"edited":false},{"role":"question","text":"Which is most likely?","span":[119,140],"statements":[],"confidence":null,"edited":false},{"role":"option","text":"Felix is helping Noor","span":[145,166],"statements":[{"verb":"helps","args":["felix","noor"],"negated":false}],"confidence":null,"edited":false},{"role":"option","text":"Felix is hindering Noor","span":[171,194],"statements":[{"verb":"hinders","args":["felix","noor"],"negated":false}],"confidence":null,"edited":false}],"reader":null,"agreement":null,"notes":[]},"options":[{"letter":"a","text":"Felix is helping Noor","span":[145,166]},{"letter":"b","text":"Felix is hindering Noor","span":[171,194]}],"settings":{"policy":"w2s","strength":1.0,"drift":0.2,"priors":null,"models":{"large":null,"expert":null,"solo":null,"tuned_large":null,"open_expert":null,"choice_expert":null,"reader":null}},"least":false,"declined":[],"notes":[],"snapshots":[{"event":null,"line":null,"people":{"felix":"here","noor":"here"},"witnesses":[],"places":[{"viewer":[],"thing":"stapler","place":null,"ruled_out":[]},{"viewer":["felix"],"thing":"stapler","place":null,"ruled_out":[]},{"viewer":["noor"],"thing":"stapler","place":null,"ruled_out":[]}],"fit":[1.0,1.0]},{"event":{"verb":"put","args":["felix","stapler","desk"],"negated":false},"line":0,"people":{"felix":"here","noor":"here"},"witnesses":["felix","noor"],"places":[{"viewer":[],"thing":"stapler","place":"desk","ruled_out":[]},{"viewer":["felix"],"thing":"stapler","place":"desk","ruled_out":[]},{"viewer":["noor"],"thing":"stapler","place":"desk","ruled_out":[]}],"fit":[1.0,1.0]},{"event":{"verb":"ask","args":["noor","felix","stapler"],"negated":false},"line":1,"people":{"felix":"here","noor":"here"},"witnesses":[],"places":[{"viewer":[],"thing":"stapler","place":"desk","ruled_out":[]},{"viewer":["felix"],"thing":"stapler","place":"desk","ruled_out":[]},{"viewer":["noor"],"thing":"stapler","place":"desk","ruled_out":[]}],"fit":[1.0,1.0]},{"event":{"verb":"tell","args":["felix","noor","stapler","bin"],"negated":false},"line":2,"people":{"felix":"here","noor":"here"},"witnesses":["noor","felix"],"places":[{"viewer":[],"thing":"stapler","place":"desk","ruled_out":[]},{"viewer":["felix"],"thing":"stapler","place":"desk","ruled_out":[]},{"viewer":["noor"],"thing":"stapler","place":"bin","ruled_out":[]}],"fit":[1.0,1.0]}],"choices":[{"step":3,"prompts":["Aim: help someone\nThinks it is in: desk\nCould point to: bin\nDecides:","Aim: hinder someone\nThinks it is in: desk\nCould point to: bin\nDecides:"],"done":true}],"models":{"large":{"role":"large","name":"scripted/large","revision":"0","adapter":null,"adapter_digest":null,"device":"cpu","dtype":"float64"},"expert":{"role":"expert","name":"scripted/expert","revision":"0","adapter":null,"adapter_digest":null,"device":"cpu","dtype":"float64"},"naive":{"role":"naive","name":"scripted/naive","revision":"0","adapter":null,"adapter_digest":null,"device":"cpu","dtype":"float64"}},"scores":{"rational":[[[-3.506557897319982,-0.030459207484708574]],[[-0.5108256237659907,-0.916290731874155]]],"large":[[[-3.09703,-0.046236]],[[-0.370602,-1.172211]]],"expert":[[[-0.927966,-0.503117]],[[-0.104031,-2.314635]]],"naive":[[[-0.38201,-1.147241]],[[-1.602102,-0.224986]]]},"inferences":{"w2s":{"log_likelihood":[[0.0,0.0],[0.0,0.0],[-4.255166380703139,-0.012332691669825424]],"log_posterior":[[-0.6931471805599453,-0.6931471805599453],[-0.6931471805599453,-0.6931471805599453],[-0.6931471805599453,-0.6931471805599453],[-4.257098287164687,-0.014264598131373058]]},"rational":{"log_likelihood":[[0.0,0.0],[0.0,0.0],[-3.506557897319982,-0.5108256237659907]],"log_posterior":[[-0.6931471805599453,-0.6931471805599453],[-0.6931471805599453,-0.6931471805599453],[-0.6931471805599453,-0.6931471805599453],[-3.044522437723423,-0.04879016416943199]]},"large":{"log_likelihood":[[0.0,0.0],[0.0,0.0],[-3.0970297962903013,-0.37060211172484453]],"log_posterior":[[-0.6931471805599453,-0.6931471805599453],[-0.6931471805599453,-0.6931471805599453],[-0.6931471805599453,-0.6931471805599453],[-2.7898274546206476,-0.0633997700551911]]},"small":{"log_likelihood":[[0.0,0.0],[0.0,0.0],[-0.3820098047561866,-1.602101975296362]],"log_posterior":[[-0.6931471805599453,-0.6931471805599453],[-0.6931471805599453,-0.6931471805599453],[-0.6931471805599453,-0.6931471805599453],[-0.2586674061566821,-1.4787595766968573]]}}}}');
CREATE TABLE sessions (
	id VARCHAR NOT NULL, 
	created DATETIME NOT NULL, 
	name VARCHAR NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "sessions" VALUES('d7dc3cc7b4eb','2027-01-08 05:31:52.617090','Talk');
CREATE INDEX ix_runs_created ON runs (created);
CREATE INDEX ix_members_run ON members (run);
CREATE INDEX ix_run_media_name ON run_media (name);
COMMIT;
