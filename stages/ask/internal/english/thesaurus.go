package english

import (
	"strings"
	"sync"
)

// abbreviations are written as short:long,long. An underscore joins the words of a phrase.
const abbreviations = `acct:account addr:address adj:adjusted amt:amount arr:arrival avg:average bal:balance cat:category chol:cholesterol
	cnt:count ct:count ctry:country cust:customer dep:departure,deposit,dependent dept:department desc:description dest:destination
	diff:difference dir:direction disc:discount dist:distance,district dob:date_of_birth dow:day_of_week dt:date dur:duration edu:education
	emp:employee,employment exp:expense,expenditure,experience,spending fac:faculty freq:frequency ft:full_time grad:graduation grp:group hr:hour
	hrs:hours ht:height inc:income lat:latitude len:length lg:league loc:location lon:longitude lng:longitude long:longitude lvl:level
	max:maximum med:median mgr:manager min:minimum,minutes mo:month mth:month natl:national nbr:number no:number num:number org:organization
	orig:origin pct:percent perc:percent pmt:payment pop:population pos:position prcp:precipitation precip:precipitation prev:previous
	prod:product pt:part_time pts:points qtr:quarter qty:quantity rev:revenue sched:scheduled seg:segment spd:speed src:source std:standard
	temp:temperature tm:team tot:total txn:transaction vis:visibility vol:volume wk:week wt:weight yr:year yrs:years
	bp:blood_pressure bmi:body_mass_index gpa:grade_point_average fte:full_time_equivalent hp:horsepower mpg:miles_per_gallon
	sqft:square_feet zip:zipcode,postcode,postal hbcu:historically_black sibsp:siblings_or_spouses parch:parents_or_children pclass:passenger_class
	g:goals a:assists gp:games_played pim:penalty_minutes ppg:power_play_goals ppa:power_play_assists shg:short_handed_goals
	sha:short_handed_assists sog:shots_on_goal`

// synonyms has, between semicolons, words that may stand for each other in a column's name. Words
// after a > only hint at those before it: "old" at an age, but not "age" at a column named "old".
const synonyms = `departure depart > leave left takeoff; arrival > land landing; delay lateness > late early; origin source > depart departure
	leave left takeoff originate start; destination > arrive land go; carrier airline; age > old aged young; sex gender; weight mass > weigh heavy;
	height > tall; length > long; width > wide; depth > deep; distance mileage > far long fly flew flown travel cover length; duration > long last take took length;
	tenure > long stay; temperature > warm hot cold; speed velocity > fast; price cost fare fee charge > pay paid expensive spend spent ticket;
	bill amount > pay paid spend spent cost expensive; income salary wage earnings > earn make made pay paid earner; revenue sales; quantity > units items;
	maximum highest peak > high top; minimum lowest > low; mean average; precipitation rainfall > rain; humidity > humid; cloud > cloudiness;
	occupation job profession; education > degree educated schooling; country nation > nationality; marital > marriage; race ethnicity;
	children kids > child kid; retain retention; survive survivor; smoker smoke; churn attrition > churner leave left quit; default > defaulter;
	fraud fraudulent; post > playoff postseason; year > season; team club; embark > port board boarding; method mode > type; type kind category;
	size > people party group; student > enrollment enrolment; phone telephone; purchase buy > bought; return refund; diabetes diabetic; hypertension hypertensive;
	hour > work; weekday > day; rating > rated stars star; scheduled planned; percent percentage share > rate proportion fraction; pell > grant recipient;
	aid > financial; cover coverage; direction > bearing; senior > elderly; ship shipping shipment; payment > pay paid; time > long; gust > wind; alive > survive`

// opposites are written as word:flag, for words that deny a yes-or-no column.
const opposites = `died:survive die:survive dies:survive dying:survive dead:survive death:survive perished:survive perish:survive
	nonsmoker:smoker nonsmokers:smoker unmarried:married unemployed:employed inactive:active unpaid:paid failed:passed fails:passed
	fail:passed rejected:approved denied:approved retained:churn`

// valueNames has, between semicolons, the names that one category goes by.
const valueNames = `female woman women lady ladies; male man men gentleman gentlemen; rain rainy raining rains rained; fog foggy; snow snowy snowing snows snowed;
	sun sunny; cloud clouds cloudy; wind windy; storm stormy; united_states usa us united_states_of_america; united_kingdom uk britain;
	child children kid; cancelled canceled cancellation; not_for_profit nonprofit; bachelors bachelor; masters master; doctorate phd;
	north northern; south southern; east eastern; west western; northeast northeastern; northwest northwestern; southeast southeastern;
	southwest southwestern; lunch lunchtime; dinner dinnertime; month_to_month monthly; credit_card card; high elevated large long big; low small short little modest;
	medium moderate average middling typical normal mid; highest largest biggest greatest longest; lowest smallest shortest;
	extremely exceptionally; fairly somewhat moderately; quite rather; slightly a_little a_bit`

const usStates = `AL:Alabama AK:Alaska AZ:Arizona AR:Arkansas CA:California CO:Colorado CT:Connecticut DE:Delaware FL:Florida GA:Georgia HI:Hawaii
	ID:Idaho IL:Illinois IN:Indiana IA:Iowa KS:Kansas KY:Kentucky LA:Louisiana ME:Maine MD:Maryland MA:Massachusetts MI:Michigan MN:Minnesota
	MS:Mississippi MO:Missouri MT:Montana NE:Nebraska NV:Nevada NH:New_Hampshire NJ:New_Jersey NM:New_Mexico NY:New_York NC:North_Carolina
	ND:North_Dakota OH:Ohio OK:Oklahoma OR:Oregon PA:Pennsylvania RI:Rhode_Island SC:South_Carolina SD:South_Dakota TN:Tennessee TX:Texas UT:Utah
	VT:Vermont VA:Virginia WA:Washington WV:West_Virginia WI:Wisconsin WY:Wyoming`

// rewordings are phrases that count as another word.
const rewordings = `behind_schedule:late ahead_of_schedule:early on_time:punctual on_schedule:punctual take_off:takeoff takes_off:takeoff
	took_off:takeoff taking_off:takeoff touch_down:land touches_down:land touched_down:land post_season:postseason play_offs:playoff
	day_of_the_week:weekday day_of_week:weekday of_age:age
	pushed_back:departure push_back:departure pushes_back:departure gets_in:arrival get_in:arrival got_in:arrival`

// A thesaurus holds the lists above as maps.
type thesaurus struct {
	long       map[string][]string // by abbreviation
	related    map[string][]string // by stem: the words that may stand for it
	opposite   map[string]string
	valueNames map[string][]string // by key
	state      map[string]string   // both ways
	reworded   map[string]string
}

var words = sync.OnceValue(func() *thesaurus {
	t := &thesaurus{
		long: map[string][]string{}, related: map[string][]string{}, valueNames: map[string][]string{},
		opposite: pairs(opposites), state: pairs(usStates), reworded: pairs(rewordings),
	}
	for short, long := range pairs(abbreviations) {
		t.long[short] = strings.Split(long, ",")
	}
	for code, name := range pairs(usStates) {
		t.state[name] = code
	}
	for group := range strings.SplitSeq(synonyms, ";") {
		alike, hints, _ := strings.Cut(group, ">")
		for word := range strings.FieldsSeq(alike) {
			t.related[stem(word)] = append(t.related[stem(word)], strings.Fields(alike+hints)...)
		}
	}
	for group := range strings.SplitSeq(valueNames, ";") {
		for name := range strings.FieldsSeq(group) {
			t.valueNames[key(tokenize(name))] = strings.Fields(group)
		}
	}
	return t
})

func pairs(list string) map[string]string {
	all := map[string]string{}
	for pair := range strings.FieldsSeq(list) {
		left, right, _ := strings.Cut(strings.ReplaceAll(pair, "_", " "), ":")
		all[left] = right
	}
	return all
}
