"""General nouns for what a photo may be of, against which a family's own names are weighed."""

from core.perceiver import TextTower
from core.prompts import unit_rows
from core.types import Floats

NOUNS = """
person, man, woman, child, baby, face, hand, foot, eye, skin, crowd, selfie, wedding, party,
concert, football match, athlete, dancer,

dog, cat, horse, cow, sheep, pig, rabbit, mouse, deer, bear, monkey, lion, elephant, bird, duck,
chicken, owl, fish, dolphin, crab, jellyfish, snake, lizard, frog, turtle, insect, butterfly,
spider, snail,

tree, leaf, flower, bouquet, lawn, houseplant, cactus, mushroom, seed, crop, forest, garden, field,
mountain, beach, sea, lake, river, waterfall, desert, snowy landscape, sky, sunset, moon, galaxy,
fire, rock, crystal, seashell, patch of soil,

house, skyscraper, church, castle, ruin, bridge, tower, street, road, city, factory, building site,
shop, supermarket shelf, market, restaurant, office, kitchen, bedroom, bathroom, living room,
stadium, playground, swimming pool, door, window, roof, staircase, fence, wall, floor, statue, road
sign,

car, truck, bus, train, tractor, bicycle, motorcycle, boat, aeroplane, rocket, wheel, engine,

chair, table, sofa, bed, cupboard, lamp, mirror, carpet, curtain, cushion, towel, clock, vase,
candle, basket, sink, toilet, fridge, oven, washing machine, kettle, pan, plate, bowl, cup, drinking
glass, spoon, knife, bottle, jar, tin can, carton, box, plastic bag, wrapper, envelope, bin,

fruit, vegetable, apple, banana, citrus fruit, berry, tomato, potato, nut, loaf of bread, cake,
biscuit, sweet, ice cream, pizza, sandwich, salad, soup, bowl of noodles, rice dish, piece of meat,
cheese, egg, drink, cup of coffee, packet of food,

shirt, sweater, jacket, dress, pair of trousers, piece of underwear, sock, shoe, hat, glove, scarf,
belt, handbag, backpack, suitcase, umbrella, pair of glasses, wristwatch, ring, necklace, cosmetic,
toothbrush, pill,

phone, laptop, keyboard, television, camera, loudspeaker, pair of headphones, remote control, cable,
battery, circuit board, light bulb, robot, machine, machine part, screw, pipe, hammer, drill, pair
of scissors, rope, key, weapon, ladder, tent,

book, newspaper, sheet of paper, pen, coin, banknote, stamp, playing card, board game, dice, toy,
doll, teddy bear, ball, racket, balloon, guitar, piano, drum, trumpet, flag, gift,

document, receipt, handwritten note, screenshot, chart, diagram, map, logo, poster, barcode,
painting, drawing, cartoon, video game, 3d rendering, geometric shape, pattern, blank surface, blur,
random noise, fabric, wooden surface, metal surface, tile, brick, x-ray, medical scan, microscope
slide, satellite image
"""


def nouns() -> list[str]:
    return [" ".join(noun.split()) for noun in NOUNS.split(",")]


def embed_nouns(tower: TextTower) -> Floats:
    """[nouns, dim] of unit length."""
    return unit_rows(tower.embed_text([f"a photo of a {noun}." for noun in nouns()]))
