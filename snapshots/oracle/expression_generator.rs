//! Random expressions over `cases/expressions/prelude.tf`, to compare with Terraform.
//!
//! In a form, `«s»` is a hole for an expression of sort `s`, and `«s+n»` one that may also use the loop
//! symbol `n`. A symbol is named after its sort. `«T»` is the sort that the form itself stands for.

use fastrand::Rng;

/// Mostly well typed. The same seed gives the same expression.
pub fn expression(seed: u64) -> String {
    let mut generator = Generator { rng: Rng::with_seed(seed), text: String::new() };
    let depth = generator.rng.usize(1..=4);
    generator.write('a', depth, "");
    generator.text
}

struct Generator {
    rng: Rng,
    text: String,
}

impl Generator {
    fn write(&mut self, name: char, depth: usize, symbols: &str) {
        let mistyped = self.rng.usize(..60) == 0;
        let sort = match SORTS.iter().find(|sort| sort.name == name) {
            Some(sort) if !mistyped => sort,
            _ => &SORTS[self.rng.usize(..GENERAL_SORTS)],
        };
        let forms = match self.rng.usize(..10) {
            0..5 if symbols.contains(sort.name) => return self.text.push(sort.name),
            0..2 if depth > 0 => ANY_SORT,
            2..9 if depth > 0 && !sort.forms.is_empty() => sort.forms,
            _ if self.rng.usize(..4) == 0 => sort.awkward,
            _ => sort.plain,
        };
        let forms: Vec<&str> =
            forms.split(['\n', '¦']).map(str::trim).filter(|form| !form.is_empty()).collect();
        let mut rest = forms[self.rng.usize(..forms.len())];
        while let Some((before, after)) = rest.split_once('«') {
            let (hole, after) = after.split_once('»').expect("a hole is closed");
            let (name, bound) = hole.split_once('+').unwrap_or((hole, ""));
            let name = name.chars().next().filter(|name| *name != 'T').unwrap_or(sort.name);
            self.text += before;
            self.write(name, depth.saturating_sub(1), &[symbols, bound].concat());
            rest = after;
        }
        self.text += rest;
    }
}

/// Alternatives are separated by lines or by `¦`.
struct Sort {
    name: char,
    plain: &'static str,
    /// Null, unknown or sensitive, wholly or in part.
    awkward: &'static str,
    forms: &'static str,
}

const ANY_SORT: &str = r#"
    («b» ? «T» : «T») ¦ («b» ? «T» : «T») ¦ (local.ubool ? «T» : «T») ¦ («b» ? «T» : null) ¦ («b» ? «a» : «T»)
    try(«T», «T») ¦ try(«a».a, «T») ¦ try(«a»[0], «T») ¦ coalesce(«T», «T») ¦ sensitive(«T») ¦ nonsensitive(«T»)
    [«T», «a»][0] ¦ [«T», «T»][«i»] ¦ { a = «T», b = «a» }.a ¦ { a = «T», b = «T» }[«k»] ¦ "${«T»}"
    tolist([«T», «T»])[«i»] ¦ tomap({ a = «T», b = «T» })[«k»] ¦ lookup({ a = «T» }, «k», «T»)
    (true ? «T» : «T»[«i»].z) ¦ (false ? [«T», «a».z] : [«T», «T»])[1] ¦ [for x in «L» : «T»][0] ¦ convert(«T», any)
    (local.ubool ? «T» : sensitive(«T»)) ¦ («b» ? { a = «T» } : {})["a"] ¦ [«T», «T»][*][«i»] ¦ lookup(tomap({ a = «T» }), «k», «T»)
    element([«T», «T»], «i») ¦ one([«T»]) ¦ one(«T»[*]) ¦ jsondecode(jsonencode(«T»)) ¦ ephemeralasnull(«T»)
"#;

/// This many sorts come first that can stand for any value.
const GENERAL_SORTS: usize = 9;

const SORTS: &[Sort] = &[
    Sort {
        name: 's',
        plain: r#""a" ¦ "b" ¦ "" ¦ "1" ¦ "true" ¦ "a-b" ¦ " Hello World\n" ¦ "é,ß,İ" ¦ "x/y.z" ¦ "<&\"\\>" ¦ var.region"#,
        awkward: r#"local.ustr ¦ local.uid ¦ "p-${local.ustr}" ¦ local.sstr ¦ local.sunk ¦ local.nstr ¦ sensitive(local.nstr) ¦ local.udyn ¦ null"#,
        forms: r#"
            "${«s»}-${«s»}" ¦ "a${«s»}" ¦ "n=${«n»}, ${«b»}" ¦ "%{ if «b» }${«s»}%{ else }b%{ endif }"
            "%{ for s in «L» }${«s+s»},%{ endfor }" ¦ "<%{ for k, s in «M» ~} ${k}=${«s+ks»} %{~ endfor }>"
            «L»[«i»] ¦ «M»[«k»] ¦ «M».a ¦ «o».id ¦ «O»[«i»].id ¦ lookup(«M», «k», «s») ¦ lookup(«M», «k»)
            element(«L», «i») ¦ one(«S») ¦ tostring(«s») ¦ tostring(«n») ¦ tostring(«b») ¦ coalesce(«L»...)
            upper(«s») ¦ lower(«s») ¦ title(«s») ¦ trimspace(«s») ¦ chomp(«s») ¦ strrev(«s») ¦ indent(2, «s»)
            trim(«s», «s») ¦ trimprefix(«s», «s») ¦ trimsuffix(«s», «s») ¦ substr(«s», «i», «i»)
            replace(«s», «s», «s») ¦ replace(«s», "/([a-z])/", "<$1>") ¦ regex("[a-z]*", «s»)
            join(«s», «L») ¦ join("-", «S», «N») ¦ format("%s-%s", «s», «s») ¦ format("n-%03d", «i»)
            format("%v|%#v", «a», «a») ¦ format("%.2f %g", «n», «n») ¦ format("%-6q%t", «s», «b») ¦ format(«s»)
            jsonencode(«a») ¦ yamlencode(«a») ¦ base64encode(«s») ¦ base64decode(base64encode(«s»)) ¦ urlencode(«s»)
            textdecodebase64(textencodebase64(«s», "UTF-16LE"), "UTF-16LE") ¦ base64gzip(«s»)
            md5(«s») ¦ sha1(«s») ¦ sha256(«s») ¦ sha512(«s») ¦ base64sha256(«s») ¦ base64sha512(«s») ¦ uuidv5("dns", «s»)
            basename(«s») ¦ dirname(«s») ¦ cidrsubnet(«c», «i», «i») ¦ cidrhost(«c», «i») ¦ cidrnetmask(«c»)
            formatdate("YYYY-MM-DD hh:mm ZZZ", «t») ¦ timeadd(«t», "${«i»}h") ¦ templatestring(local.t_hello, { name = «s» })
        "#,
    },
    Sort {
        name: 'n',
        plain: "0 ¦ 1 ¦ 2 ¦ 3 ¦ (-1) ¦ 10 ¦ 0.5 ¦ 0.1 ¦ (-2.5) ¦ 1e3 ¦ 12345678901234567890",
        awkward: "local.unum ¦ local.snum ¦ local.nnum ¦ local.udyn ¦ length(local.pset) ¦ (local.ubool ? 1 : 3) ¦ null",
        forms: r#"
            («n» + «n») ¦ («n» - «n») ¦ («n» * «n») ¦ («n» / 3) ¦ («n» / (1 + abs(«n»))) ¦ («n» % «n») ¦ (-«n»)
            length(«L») ¦ length(«S») ¦ length(«M») ¦ length(«s») ¦ length(«X») ¦ «N»[«i»] ¦ «o».n ¦ index(«L», «s»)
            abs(«n») ¦ ceil(«n») ¦ floor(«n») ¦ signum(«i») ¦ max(«n», «n») ¦ min(«N»...) ¦ sum(«N») ¦ pow(«i», 2)
            log(2 + abs(«i»), 2) ¦ parseint(tostring(«i»), 16) ¦ tonumber(«n») ¦ tonumber(tostring(«n»)) ¦ timecmp(«t», «t»)
        "#,
    },
    Sort {
        name: 'b',
        plain: "true ¦ false",
        awkward: "local.ubool ¦ local.ubool ¦ local.sbool ¦ local.nbool ¦ local.udyn",
        forms: r#"
            («b» && «b») ¦ («b» || «b») ¦ («b» && «b») ¦ («b» || «b») ¦ (!«b») ¦ («a» == null) ¦ («a» != null) ¦ («a» == «a»)
            («s» == «s») ¦ («s» != "") ¦ («n» == «n») ¦ («L» == «L») ¦ («S» == «S») ¦ («M» != «M») ¦ («X» == «X»)
            («n» < «n») ¦ («n» <= «n») ¦ («n» > «n») ¦ («n» >= «n») ¦ (length(«L») > 0) ¦ (length(«S») <= 3)
            can(«a») ¦ can(«a»[«i»]) ¦ can(«a».a) ¦ contains(«L», «s») ¦ contains(«S», «s») ¦ contains(«X», «a»)
            startswith(«s», «s») ¦ startswith(«s», "p-") ¦ endswith(«s», «s») ¦ strcontains(«s», «s») ¦ tobool(«b»)
            (tolist(«L») == tolist(«L»)) ¦ ([«s», «n»] == [«s», «n»]) ¦ (toset([«L»]) == toset([«L»])) ¦ («o» == «o») ¦ («O» == «O»)
            («L» == []) ¦ («L» != null) ¦ («s» == null) ¦ («n» != null) ¦ («M» == null) ¦ («b» == «b») ¦ (length(«M») == «i»)
            (length(«s») >= «i») ¦ ("a-${«s»}" == «s») ¦ (length(«O»[*].id) < «i») ¦ ((«b» ? «i» : «n») > «n») ¦ can(«L»[0].a)
            alltrue([«b», «b»]) ¦ anytrue([for s in «L» : «b+s»]) ¦ issensitive(«a»)
        "#,
    },
    Sort {
        name: 'L',
        plain: r#"local.list ¦ local.elist ¦ [] ¦ ["a"] ¦ ["b", "", "a", "b"] ¦ tolist(["b", "a"])"#,
        awkward: r#"
            local.ulist ¦ local.utup ¦ local.plist ¦ local.ptup ¦ local.slist ¦ local.hlist ¦ local.htup ¦ local.nlist
            local.udyn ¦ ["a", null]
        "#,
        forms: r#"
            [«s»] ¦ [«s», «s»] ¦ tolist([«s», «s», «n»]) ¦ tolist(«L») ¦ tolist(«S») ¦ «s»[*] ¦ «S»[*] ¦ «O»[*].id ¦ «O».*.id
            [for s in «L» : «s+s»] ¦ [for i, s in «L» : «s+is» if «b+is»] ¦ [for k, s in «M» : «s+ks»]
            [for k, s in «S» : «s+ks» if «b+s»] ¦ [for o in «O» : «s+o»] ¦ «O»[*].tags[«i»] ¦ «o».tags
            concat(«L», «L») ¦ concat(«L», «N») ¦ flatten([«L», «s», [«S»]]) ¦ compact(«L») ¦ distinct(«L») ¦ reverse(«L»)
            sort(«L») ¦ sort(«S») ¦ slice(«L», 0, «i») ¦ coalescelist(«L», «L») ¦ keys(«M») ¦ values(«M») ¦ split(«s», «s»)
            formatlist("%s=%s", «L», «s») ¦ formatlist("<%v>", «S») ¦ regexall("[a-z]", «s») ¦ matchkeys(«L», «L», «L»)
            cidrsubnets(«c», 2, «i») ¦ convert(«L», list(string))
        "#,
    },
    Sort {
        name: 'N',
        plain: "local.nums ¦ [1, 2] ¦ [0.5] ¦ []",
        awkward: "[1, local.unum] ¦ [local.snum, 3] ¦ [1, null] ¦ range(local.unum) ¦ sensitive(local.nums)",
        forms: r#"
            [«n», «n»] ¦ tolist([«n», «n»]) ¦ range(«i») ¦ range(«i», 4, 0.5) ¦ [for n in «N» : «n+n»] ¦ «O»[*].n
            [for s in «L» : «n+s» if «b+s»] ¦ concat(«N», «N») ¦ distinct(«N») ¦ toset(«N») ¦ reverse(«N»)
        "#,
    },
    Sort {
        name: 'S',
        plain: r#"local.set ¦ local.eset ¦ toset(["a"]) ¦ toset([])"#,
        awkward: r#"local.uset ¦ local.pset ¦ local.sset ¦ local.nset ¦ toset([local.ustr]) ¦ toset(["a", null])"#,
        forms: r#"
            toset(«L») ¦ toset([«s», «s»]) ¦ toset(«S») ¦ setunion(«S», «S») ¦ setunion(«L», «N») ¦ setintersection(«S», «L»)
            setsubtract(«S», «L») ¦ convert(«L», set(string))
        "#,
    },
    Sort {
        name: 'M',
        plain: r#"local.map ¦ local.emap ¦ {} ¦ { a = "1" } ¦ { a = "x", b = "y", c = "x" } ¦ { b = 2, c = true }"#,
        awkward: r#"
            local.umap ¦ local.uobj ¦ local.pmap ¦ local.pobj ¦ local.smap ¦ local.hmap ¦ local.hobj ¦ local.nmap
            var.null_obj ¦ local.udyn ¦ { a = null }
        "#,
        forms: r#"
            { a = «s» } ¦ { a = «s», b = «s» } ¦ { («k») = «s», b = «s» } ¦ tomap(«M») ¦ tomap({ a = «s», c = «n» })
            { for s in «S» : s => «s+s» } ¦ { for k, s in «M» : «s+k» => «s+ks» if «b+ks»}
            { for i, s in «L» : i => «s+is» } ¦ { for o in «O» : o.id => «s+o» }
            merge(«M», «M») ¦ merge(«M», null, «M») ¦ merge([«M», «M»]...) ¦ zipmap(["a", «k»], [«s», «s»]) ¦ zipmap(«L», «L»)
            regex("(?P<a>.?)(?P<b>x)?", «s») ¦ convert(«M», map(string)) ¦ convert(«M», object({ a = optional(string, "d") }))
        "#,
    },
    Sort {
        name: 'O',
        plain: r#"local.objs ¦ [] ¦ slice(local.objs, 0, 0) ¦ toset(local.objs)"#,
        awkward: r#"local.uobjs ¦ sensitive(local.objs) ¦ local.udyn ¦ [local.objs[0], null]"#,
        forms: r#"
            [«o», «o»] ¦ tolist([«o», «o»]) ¦ toset([«o», «o»]) ¦ «o»[*] ¦ [for o in «O» : «o+o» if «b+o»] ¦ concat(«O», «O»)
            [for i, s in «L» : { id = s, n = i, tags = «L+s» }] ¦ distinct(«O») ¦ flatten([«O», «o»]) ¦ reverse(«O»)
            convert(«O», list(object({ id = string, n = optional(number, 7), tags = optional(set(string), []) })))
        "#,
    },
    Sort {
        name: 'X',
        plain: r#"local.obj ¦ [1, "a", true] ¦ [[], ["a"]] ¦ [{}, { a = 1 }] ¦ { a = [1], b = ["x", "y"] } ¦ [null]"#,
        awkward: r#"[local.udyn] ¦ { a = local.udyn } ¦ [local.ulist, local.list] ¦ [local.hobj] ¦ var.null_tup"#,
        forms: r#"
            [«a»] ¦ [«a», «a»] ¦ { a = «a» } ¦ { a = «a», b = «a» } ¦ «a»[*] ¦ «X»[*].a ¦ «X»[*][0] ¦ [for X in «X» : «a+X»]
            tolist([«L», «L»]) ¦ tolist([«M», «M»]) ¦ toset([«L», «S»]) ¦ toset([«M», «M»]) ¦ tomap({ a = «L», b = «N» })
            tomap({ a = «M», b = «M» }) ¦ tolist(«X») ¦ tomap(«X») ¦ toset(«X») ¦ flatten(«X») ¦ merge(«X», «M») ¦ concat(«X», «L»)
            («b» ? [«L», «N»] : []) ¦ («b» ? { a = «M» } : { b = «M» }) ¦ («b» ? «S» : «L») ¦ («b» ? [«a»] : [«a»])
            { for s in «L» : «k» => «a+s»... } ¦ chunklist(«L», «i») ¦ setproduct(«L», «N») ¦ setproduct(«S», «L»)
            transpose({ a = «L», b = «L» }) ¦ values(«X») ¦ keys(«X») ¦ yamldecode(yamlencode(«X»)) ¦ csvdecode("a,b\n1,${«k»}")
            convert(«X», list(any)) ¦ convert([«M», «M»], list(map(any))) ¦ convert({ a = «a» }, object({ a = any, b = optional(any) }))
            convert({ a = «M», b = «M» }, map(object({ a = optional(any) }))) ¦ convert([«L», «N»], set(list(any)))
        "#,
    },
    Sort {
        name: 'o',
        plain: r#"local.objs[0] ¦ local.objs[1] ¦ { id = "c", n = 0, tags = [] }"#,
        awkward: r#"{ id = local.uid, n = 1, tags = local.ulist } ¦ { id = local.sstr, n = null, tags = ["a"] } ¦ null"#,
        forms: r#"{ id = «s», n = «n», tags = «L» } ¦ «O»[«i»] ¦ merge(«o», { id = «s» }) ¦ element(«O», «i»)"#,
    },
    Sort {
        name: 'i',
        plain: "0 ¦ 0 ¦ 1 ¦ 1 ¦ 2",
        awkward: r#"local.unum ¦ sensitive(1) ¦ local.udyn ¦ (-1) ¦ "1""#,
        forms: "",
    },
    Sort {
        name: 'k',
        plain: r#""a" ¦ "a" ¦ "b" ¦ "c""#,
        awkward: r#"local.ustr ¦ sensitive("a") ¦ local.sunk ¦ local.udyn"#,
        forms: "",
    },
    Sort {
        name: 'c',
        plain: r#""10.0.0.0/16" ¦ "192.168.1.7/28" ¦ "fd00::/56""#,
        awkward: r#"local.ustr ¦ sensitive("10.0.0.0/8")"#,
        forms: "",
    },
    Sort {
        name: 't',
        plain: r#""2024-02-29T23:30:00Z" ¦ "1999-12-31T01:02:03+05:30""#,
        awkward: "local.ustr ¦ local.sunk",
        forms: "",
    },
];
