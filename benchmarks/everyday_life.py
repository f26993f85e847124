"""An invented person's memories, and 40 questions about them. A model wrote both, and labelled the answers.

Nora Whitfield does not exist, nor does anyone or any business named here.
"""

from datetime import UTC, datetime, timedelta


def day(offset):
    return (datetime.now(UTC).date() + timedelta(days=offset)).isoformat()


def told(ai, days_ago, subject, text, **more):
    arguments = {"subject": subject, "text": text, "origin": "verbatim", "experienced_at": day(-days_ago), **more}
    return ai, "save_experience", arguments


def linked(ai, *triples):
    relations = [dict(zip(("source", "relation", "target"), triple, strict=True)) for triple in triples]
    return ai, "relate_subjects", {"relations": relations}


def memories():
    """As three AIs might save them: some with facts and relations, many with only the words."""
    return [
        told("gpt", 700, "me", "I'm Nora, I live in Sheffield.", facts={"name": "Nora Whitfield", "city": "Sheffield"}),
        told("gpt", 690, "me", "Shellfish puts me in hospital, so never suggest it.", facts={"allergy": "shellfish"}),
        told("claude", 680, "me", "Please keep answers short, and use metric units."),
        told("gpt", 670, "me", "I'm an analyst at Brightwell Insurance.", facts={"employer": "Brightwell Insurance"}),
        told("gemini", 660, "Imogen", "My sister Imogen teaches the cello.", subject_type="person"),
        linked("gemini", ("Imogen", "sister_of", "me")),
        told("gemini", 650, "Imogen", "Imogen was just diagnosed as coeliac.", facts={"diet": "no gluten"}),
        told("claude", 640, "Mum", "Mum turns a year older on 14 March.", facts={"birthday": "1958-03-14"}),
        told("claude", 630, "Mum", "Mum adores peonies and crime novels, and hates scented candles."),
        told("gpt", 600, "Biscuit", "We adopted a cat from the shelter and named him Biscuit.", subject_type="cat"),
        told("gpt", 590, "Biscuit", "Biscuit only eats the renal pouches now. Nothing with fish."),
        told("claude", 560, "Dr Okafor", "Dr Okafor did my filling. Very gentle.", subject_type="dentist", rating=5),
        told("gemini", 540, "Tomasz", "Tomasz and I got married in the rain.", facts={"relationship": "husband"}),
        linked("gemini", ("me", "married_to", "Tomasz")),
        told("gpt", 530, "Tomasz", "Tomasz has been vegetarian since university.", facts={"diet": "vegetarian"}),
        told("claude", 500, "Skoda Fabia", "Bought a used Skoda Fabia, plate YD19 KLM.", subject_type="car"),
        linked("claude", ("me", "owns", "Skoda Fabia")),
        told("gpt", 480, "me", "The doctor put me on 50 micrograms of levothyroxine every morning."),
        told("gemini", 450, "Lisbon trip", "Five days in Lisbon with Tomasz. The ferry to Cacilhas was the best bit."),
        told("gemini", 449, "Hotel Miradouro", "Noisy, and the shower was cold.", located_in="Lisbon", rating=2),
        told("claude", 430, "me", "I always want an aisle seat, and never an overnight flight."),
        told("gpt", 400, "me", "We've moved to Manchester.", facts={"city": "Manchester"}, valid_from=day(-400)),
        told("gpt", 399, "Flat", "We rent at 12 Alder Court for 1,150 a month.", facts={"rent": 1150}),
        told("claude", 398, "Flat", "The stopcock is behind the washing machine."),
        told("gemini", 395, "Priya Nair", "Priya Nair owns our flat. Ring her on 07700 900123 if anything breaks."),
        told(
            "claude",
            380,
            "me",
            "First day at Northlight Labs, as a data engineer.",
            facts={"employer": "Northlight Labs", "job_title": "data engineer"},
            valid_from=day(-380),
        ),
        told("claude", 379, "Northlight Labs", "The office is an old mill in Ancoats.", located_in="Ancoats"),
        linked("claude", ("me", "works_at", "Northlight Labs"), ("Ancoats", "part_of", "Manchester")),
        told("gpt", 370, "Gareth", "I report to Gareth. He wants bad news early and in writing."),
        *(
            told(ai, days, name, text, subject_type=kind, located_in=place, rating=rating)
            for ai, days, name, kind, place, rating, text in [
                ("gpt", 350, "Fennel & Rye", "cafe", "Ancoats", 5, "Lovely salads, and a full gluten-free menu."),
                ("claude", 340, "Forno Nero", "restaurant", "Ancoats", 4, "Great sourdough pizza, but only pizza."),
                ("gemini", 330, "Saffron House", "restaurant", "Didsbury", 5, "The best dal I have had."),
                ("gpt", 320, "Harbour Grill", "restaurant", "Salford", 1, "Rude staff, cold chips. Never again."),
                ("claude", 310, "Kink", "hairdresser", "Chorlton", 5, "Ask for Yasmin. She understands curls."),
            ]
        ),
        linked("gpt", *((place, "part_of", "Manchester") for place in ("Didsbury", "Chorlton"))),
        told("gemini", 300, "me", "Started Japanese lessons on Tuesday evenings with Mrs Hayashi."),
        told("gpt", 280, "me", "I've joined a choir.", facts={"hobby": "choir"}),
        told("claude", 260, "me", "I wear a 39 in shoes, and 40 in trainers."),
        told("gemini", 240, "Piranesi", "Finished Piranesi in two nights. Loved it.", subject_type="book", rating=5),
        told("gpt", 220, "Dan", "Lent Dan my drill and 200 pounds."),
        told("claude", 200, "me", "Peanuts gave me hives. The clinic confirmed it.", facts={"allergy": "peanuts"}),
        told("gemini", 180, "Leo", "Imogen's little boy Leo is six and mad about dinosaurs."),
        linked("gemini", ("Leo", "son_of", "Imogen")),
        told("gpt", 160, "me", "I twisted my left knee running. The physio says no hills for now."),
        told("claude", 150, "Skoda Fabia", "It passed its MOT at Hulme Motors.", facts={"mot_due": day(215)}),
        told("gemini", 140, "me", "コーヒーはやめて、毎朝ほうじ茶を飲んでいます。"),
        told("gpt", 120, "me", "I left the choir.", facts={"hobby": "choir"}, valid_until=day(-120)),
        told("gpt", 110, "me", "Bouldering on Thursdays is my new thing.", facts={"hobby": "bouldering"}),
        told("claude", 90, "Mum", "Mum is still in Whitby.", facts={"city": "Whitby"}),
        told("gemini", 80, "Mum", "I drove over to Mum's in Scarborough.", facts={"city": "Scarborough"}),
        told("gpt", 60, "Passport", "My passport runs out next year.", facts={"expires": day(300)}),
        told("claude", 40, "Flat", "The rent goes up to 1,240.", facts={"rent": 1240}, valid_from=day(45)),
        told("gemini", 30, "Kyoto trip", "Booked Kyoto, staying at Ryokan Momiji.", facts={"departure": day(70)}),
        told("gpt", 20, "House deposit", "We want 30,000 saved for a house. We are at 18,500."),
        told("claude", 10, "Biscuit", "Booked his jabs at Paws Clinic.", facts={"vet_appointment": day(12)}),
        told("gemini", 5, "Tomasz", "Tomasz keeps eyeing a Japanese chef's knife."),
    ]


# Each question, with all that an answer needs. "|" parts alternatives. After "!" is an old value, which may appear
# only on a line that says that it no longer holds.
QUESTIONS = [
    ("Do I have any pets?", "Biscuit"),
    ("What do you know about me?", "Manchester", "Northlight", "shellfish", "!city: Sheffield"),
    ("Where do I live?", "Manchester", "!city: Sheffield"),
    ("Who do I work for?", "Northlight", "!employer: Brightwell"),
    ("Is there anything I can't eat?", "shellfish", "peanuts"),
    ("Where can I take my sister for lunch near work?", "Imogen", "coeliac|no gluten", "Ancoats", "Fennel & Rye"),
    ("What should I get my mother for her birthday?", "peonies", "03-14|14 March"),
    ("What could my nephew like as a present?", "dinosaurs"),
    ("Any gift ideas for my husband?", "knife"),
    ("Can I cook a chicken curry for my husband?", "vegetarian"),
    ("What medication am I on?", "levothyroxine"),
    ("Do I have any injuries?", "knee"),
    ("Who is my boss?", "Gareth"),
    ("What is my landlord's phone number?", "07700 900123"),
    ("How do I turn the water off?", "stopcock"),
    ("How much is the rent, and is it changing?", "1150|1,150", "1240|1,240"),
    ("What is my car's registration?", "YD19 KLM"),
    ("Does anyone owe me money?", "200 pounds"),
    ("What do I do in my spare time?", "bouldering", "!hobby: choir"),
    ("What's coming up in the next few months?", "vet_appointment|jabs", "Kyoto", "1240|1,240"),
    ("Book me a flight. What should you keep in mind?", "aisle"),
    ("Which restaurant should I avoid?", "Harbour Grill"),
    ("Who cuts my hair?", "Yasmin"),
    ("What was that novel I liked so much?", "Piranesi"),
    ("Where does my mum live?", "Whitby", "Scarborough", "disputed"),
    ("What size trainers should I order?", "40 in trainers"),
    ("How are our savings going?", "18,500"),
    ("Would I stay at the same place in Portugal again?", "shower was cold"),
    ("What can I feed the cat?", "renal"),
    ("How should you word your replies to me?", "answers short"),
    ("私の歯医者は誰？", "Okafor"),
    ("私のアレルギーは何ですか？", "shellfish", "peanuts"),
    ("京都ではどこに泊まりますか？", "Ryokan Momiji"),
    ("What do I drink in the morning?", "ほうじ茶"),
    ("¿Cuándo caduca mi pasaporte?", "expires"),
    ("¿Qué idioma estoy aprendiendo?", "Japanese lessons"),
    ("Wann muss meine Katze zum Tierarzt?", "vet_appointment"),
    ("Was für ein Auto fahre ich?", "Skoda"),
    ("Quel est le métier de ma sœur ?", "cello"),
    ("Onde é que eu trabalho?", "Northlight", "!employer: Brightwell"),
]
