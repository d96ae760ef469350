//! The raw codes of the heroes, items, shops and morph abilities that come with Warcraft III.
//!
//! A *raw code* is the game's four-character id of an object type. It does not show whether the object is a
//! hero, an item or something else, and a map contains no data for a standard object that it only refers to.
//! Each list is separated by spaces.

/// The heroes, without the alternate forms in `MORPH_ABILITIES`.
pub(super) const HEROES: &str = "\
    Ecen Edem Eevi Efur Eidm Eill Ekee Ekgg Emfr Emns Emoo Etyr Ewar Ewrd Haah Hamg Hant Hapm Harf Hart \
    Hblm Hddt Hdgo Hgam Hhkl Hjai Hjnd Hkal Hlgr Hmbr Hmgd Hmkg Hpal Hpb1 Hpb2 Hssa Huth Hvsh Hvwd Naka \
    Nalc Nbbc Nbrn Nbst Nfir Nkjx Nklj Nmag Nman Nmsr Nngs Npbm Npld Nplh Nsjs Nswt Ntin Obla Ocb2 Ocbh \
    Odrt Ofar Ogld Ogrh Opgh Orex Orkn Osam Oshd Otcc Otch Othr Oths Uanb Ubal Uclc Ucrl Udea Udre Udth \
    Uear Uktl Ulic Umal Usyl Utic Uvar Uvng Uwar";

/// The items that a hero can carry. Power-ups are consumed when they are picked up, so they are omitted.
pub(super) const ITEMS: &str = "\
    afac ajen amrc anfg ankh arsc arsh asbl axas azhr belv bfhr bgst blba brac brag bspd btst bzbe bzbf \
    ccmd ches ciri ckng clfm clsd cnhn cnob cosl crdt crys desc drph dsum dtsb dust engr engs envl esaz \
    evtl fgbd fgdg fgfh fgrd fgrg fgsk fgun flag frgd frhg fwss gcel gemt gldo glsk gmfr gobm gopr grsl \
    gsou gvsm hbth hcun hlst horl hslv hval infs iotw iwbr jdrn jpnt k3m1 k3m2 k3m3 kgal klmm kpin ktrm \
    kybl kygh kymn kysn ledg lgdh lhst lnrn lure mcou mcri mgtk mlst mnsf mnst modt moon mort nflg nspi \
    ocor odef ofir oflg ofr2 ofro oli2 olig oslo oven pams pclr pdi2 pdiv penr pghe pgin pgma phea phlt \
    pinv plcl pman pmna pnvl pnvu pomn pres prvt pspd rag1 ram1 ram2 ram3 ram4 rat3 rat6 rat9 ratc ratf \
    rde0 rde1 rde2 rde3 rde4 rej1 rej2 rej3 rej4 rej5 rej6 rhth rin1 ritd rlif rnec rnsp rots rst1 rugt \
    rump rwiz sand sbch sbok scav schl scul sehr sfog shar shas shcw shdt shea shen shhn shrs shtm silk \
    skrt sksh skul sman sneg sor1 sor2 sor3 sor4 sor5 sor6 sor7 sor8 sor9 sora soul spre sprn spro spsh \
    srbd sreg sres sror srrc srtl ssan ssil stel stpg stre stwa stwp sxpl tbak tbar tbsm tcas tels tfar \
    tgrh thdm tlum tmmt tmsc totw tret tsct uflg vamp vddl vpur war2 ward wcyc whwd wild will wlsd wneg \
    wneu wolg woms wshs wswd wtlg";

/// Each building that sells items or heroes by default: its raw code, the id of the field that lists its
/// stock, and that stock. The stock has changed between patches, so some lists are a superset.
pub(super) const SHOPS: [(&str, &str, &str); 10] = [
    ("ngme", "usei", "bspd cnob dust pinv pnvl prvt shea spro stel stwp tret"),
    ("hvlt", "umki", "mcri ofir ofr2 oslo phea plcl pman sreg ssan stwp tsct"),
    ("ovln", "umki", "hslv oli2 phea plcl pman shas stwp tgrh"),
    ("eden", "umki", "dust moon oven pams phea plcl pman spre stwp"),
    ("utom", "umki", "dust ocor phea pman ritd rnec shea skul stwp wneg"),
    ("ntav", "useu", "Nalc Nbrn Nbst Nfir Nngs Npbm Nplh Ntin"),
    ("halt", "utra", "Hamg Hblm Hmkg Hpal"),
    ("oalt", "utra", "Obla Ofar Oshd Otch"),
    ("eate", "utra", "Edem Ekee Emoo Ewar"),
    ("uaod", "utra", "Ucrl Udea Udre Ulic"),
];

/// The Marketplace, whose stock is random.
pub(super) const MARKETPLACE: &str = "nmrk";

/// Each ability that morphs a hero by default: its raw code, the normal form, and the alternate forms.
pub(super) const MORPH_ABILITIES: [(&str, &str, &str); 5] = [
    ("AEme", "Edem", "Edmm"),
    ("AEIl", "Eill", "Eilm"),
    ("AEvi", "Eevi", "Eevm"),
    ("ANcr", "Nalc", "Nalm Nal2 Nal3"),
    ("ANrg", "Ntin", "Nrob"),
];
