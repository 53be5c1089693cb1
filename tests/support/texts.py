"""Seeded text that is about nothing that a test asks for."""

import random

_SUBJECTS = "The gardener|A sailor|The choir|Our neighbour|The baker|A cyclist|The painter|A shepherd".split("|")
_VERBS = "admired|carried|sketched|polished|remembered|followed|measured|described".split("|")
_THINGS = "a wooden bridge|the old lantern|some wild herons|a copper kettle|the stone wall|a paper kite".split("|")
_PLACES = "near the river|after the rain|in the valley|before sunrise|beside the orchard|during the fair".split("|")


def filler(words, seed=0):
    chance = random.Random(seed)
    parts = (_SUBJECTS, _VERBS, _THINGS, _PLACES)
    return " ".join(" ".join(map(chance.choice, parts)) + "." for _ in range(max(words // 9, 1)))


def notes(count, words=18, **fields):
    return [{"content": f"{filler(words, n)} Page {n}.", "kind": "durable_memory", **fields} for n in range(count)]


# A sentence, and one of its words in another form. Model-written.
INFLECTED = [
    ("Цены хранятся в копейках", "цена"),
    ("Новый сервер запущен", "новая"),
    ("Die Rechnungen werden nachts verschickt", "Rechnung"),
    ("Preise werden in Cent gespeichert", "Preis"),
    ("Die Häuser stehen leer", "Haus"),
    ("Der Vertrag endet bald", "Verträge"),
    ("Les factures sont envoyées la nuit", "facture"),
    ("Les journaux sont conservés un mois", "journal"),
    ("Fiyatlar kuruş olarak saklanır", "fiyat"),
    ("Faturalar her gece silinir", "fatura"),
    ("Fatura her gece silinir", "faturalar"),
    ("Kullanıcıların şifreleri saklanmaz", "kullanici"),
    ("يتم تخزين الملفات في الخادم", "ملف"),
    ("تُحفَظُ الكُتُبُ هنا", "كتب"),
    ("يسجل المستخدمون الدخول يوميا", "مستخدم"),
    ("Le fatture vengono inviate di notte", "fattura"),
    ("De bestellingen worden elke nacht verwerkt", "bestelling"),
    ("Fakturorna skickas varje natt", "faktura"),
    ("Priserne gemmes i databasen", "pris"),
    ("Prisene lagres i databasen", "pris"),
    ("Laskut tallennetaan tietokantaan", "lasku"),
    ("A számlákat éjjel küldjük el", "számla"),
    ("Facturile sunt trimise noaptea", "factură"),
    ("Faktury są wysyłane w nocy", "faktura"),
    ("Faktury se odesílají v noci", "faktura"),
    ("Les comandes es processen cada nit", "comanda"),
    ("Arved saadetakse öösel", "arve"),
    ("Sąskaitos siunčiamos naktį", "sąskaita"),
    ("Etxeak hutsik daude gauez", "etxe"),
    ("Pembayaran diproses setiap malam", "bayar"),
    ("La fakturoj estas sendataj nokte", "fakturo"),
    ("Računi se šalju svake noći", "račun"),
    ("Рачуни се шаљу ноћу", "рачуна"),
    ("Faturas enviadas diariamente", "fatura"),
    ("Facturas enviadas diariamente", "factura"),
    ("Οι τιμές αποθηκεύονται σε λεπτά", "τιμή"),
    ("कीमतें पैसों में रखी जाती हैं", "कीमत"),
    ("விலைகள் சேமிக்கப்படுகின்றன", "விலை"),
    ("Քաղաքները մեծ են", "քաղաք"),
    ("کتابها اینجا هستند", "کتاب"),
    ("The customer wrote to us about this. Die Verträge wurden gekündigt.", "Vertrag"),
]
